#pragma once

#include <curl/curl.h>

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/storage/file_descriptor.hpp"

// One request through libcurl, on a connection that the process keeps for later ones.
namespace cobol_fdw::storage::remote {

// A directory as one role reaches it. A connection serves only the site that it was made for.
struct Site {
  std::string directory;
  RemoteOptions options;
  Credentials credentials;

  bool operator==(const Site&) const = default;
};

struct Request {
  using Lines = std::vector<std::string>;
  // Text that libcurl takes only from a file. It gets one that is in memory.
  struct FileText {
    std::string text;
  };

  std::string url;
  std::map<CURLoption, std::variant<long, std::string, Lines, FileText>> options = {};
  size_t follow_ups = 0;  // the requests that led to this one, as by redirects

  void add_header(std::string line);
};

// What the remote side has said, apart from the data.
struct Reply {
  CURLcode code = CURLE_OK;
  std::string message;  // libcurl's, if the code is a failure
  bool has_stalled = false;
  bool was_cut = false;           // the remote side has closed the connection
  bool was_reused = false;        // the connection had served another request
  uint64_t received = 0;          // the bytes of data so far
  int64_t length = -1;            // of the data, where it was announced
  int64_t modified_seconds = -1;  // if CURLOPT_FILETIME asked for it

  long status = 0;                             // HTTP's
  std::map<std::string, std::string> headers;  // HTTP's, by their names in lower case
  std::string location;                        // where a redirect leads
  std::string complaint;                       // the body that came with a status of 300 or more
  std::vector<std::string> lines;              // HTTP's status line, or FTP's latest replies

  bool is_success() const { return code == CURLE_OK && status < 300; }
  std::string header(const std::string& name) const;
};

class Connection;

// Nothing happens between calls of step(), so a reader that is busy holds the sender back.
class Transfer {
 public:
  Transfer(const Site& site, Request request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  // Does what can be done without waiting. Data goes into `room` first, if none is held, and the
  // rest is held. It returns how much went into `room`.
  size_t step(std::span<uint8_t> room = {});

  // Waits a moment at most, until one of the transfers has something to do.
  static void wait(std::span<Transfer* const> transfers);

  size_t held() const { return held_; }
  size_t take(std::span<uint8_t> into);

  bool is_done() const { return connection_ == nullptr; }
  bool has_begun() const { return is_done() || reply_.received > 0; }
  const Request& request() const { return request_; }
  const Reply& reply() const { return reply_; }

 private:
  using Clock = std::chrono::steady_clock;
  using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

  void configure(const RemoteOptions& options);
  void add_header_line(std::string_view line);
  void add_data(std::string_view data);
  bool should_stop() const;
  void read_details();
  void finish(CURLcode code);

  Request request_;
  Reply reply_;
  bool is_http_;
  Clock::duration timeout_;
  Clock::time_point last_step_ = Clock::now();
  Clock::time_point last_progress_ = last_step_;

  std::span<uint8_t> room_;
  std::deque<std::string> chunks_;
  size_t taken_ = 0;  // of the first chunk
  size_t held_ = 0;

  // libcurl points at these three for as long as there is a connection.
  std::vector<List> lists_;
  std::vector<FileDescriptor> files_;
  char message_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<Connection> connection_;
};

}  // namespace cobol_fdw::storage::remote
