#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cobol_fdw/storage/pattern.hpp"
#include "cobol_fdw/storage/remote/transfer.hpp"

// What the schemes of a URL have in common. A name is what a table gives, and a path is what is
// left of one that stays beneath the directory: it has no "." or "..", and no slash at either end.
namespace cobol_fdw::storage::remote {

inline constexpr uint64_t kUnknownEnd = UINT64_MAX;

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = kUnknownEnd;
};

// A request that has failed. Its message is the remote side's reason.
class Failure : public Error {
 public:
  enum class Nature { Lasting, Missing, Transient, Stall };

  Failure(ErrorKind error_kind, std::string reason, Nature its_nature = Nature::Lasting)
      : Error(error_kind, std::move(reason)), nature(its_nature) {}

  Nature nature;
  int64_t retry_after_seconds = 0;
};

// Allows a few attempts, each after a longer pause.
class Retries {
 public:
  explicit Retries(const RemoteOptions& options) : timeout_seconds_(options.timeout_seconds) {}

  // Waits, unless there is to be no other attempt.
  bool allow_another(const Failure& failure);
  // A long transfer that is getting on may fail more than a few times.
  void note_progress(size_t bytes);

 private:
  int64_t timeout_seconds_;
  int failures_ = 0;
  int stalls_ = 0;
  size_t progress_ = 0;
};

class Protocol : private FileTree {
 public:
  // How to know that a reply's bytes are those of the version that was listed.
  enum class Proof {
    InReply,
    AfterOpening,  // by examining the file again once the reply has begun
    AfterReading,  // likewise once it has ended, as files can be written in place
  };

  struct Traits {
    Proof proof;
    size_t ranges_in_flight;
    bool has_cheap_ranges;     // the end of a range leaves the connection open
    bool has_real_folders;     // rather than prefixes, which exist whether or not anything has them
    bool has_coarse_versions;  // they are times in whole seconds
  };

  const Site& site() const { return site_; }
  const Traits& traits() const { return traits_; }

  // As Storage::list.
  virtual std::vector<Object> list(const std::string& pattern) const;
  // Throws NoMatch if the name is not that of a file.
  Object file_named(const std::string& name) const;
  // Throws for a name that is not allowed.
  virtual std::string path_of(const std::string& name) const;

  // Gives nothing if the path leads to no file.
  virtual std::optional<Stamp> find_file(const std::string& path) const = 0;

  virtual Request download(const std::string& path, const Stamp& stamp, ByteRange range) const = 0;
  // The bytes that the reply to a download is bringing, or nothing if they are another version's.
  virtual std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                            ByteRange asked) const = 0;

  // Takes a transfer a step further, and replaces it if its reply calls for another request.
  size_t advance(std::unique_ptr<Transfer>& transfer, std::span<uint8_t> room = {}) const;
  virtual Failure failure_of(const Reply& reply) const;
  // Says what could not be done, and takes any credentials out of the reason.
  Error explained(Error error, std::string_view action, std::string_view name) const;
  NoMatch missing(const std::string& name, const std::string& reason) const;

 protected:
  Protocol(Site site, Traits traits);

  const Url& url() const { return url_; }
  const Credentials& credentials() const { return site_.credentials; }
  const std::string& user() const;
  // The directory's path and then this one, percent-encoded. It begins with a slash.
  std::string encoded(const std::string& path) const;

  // While a glob is being listed, whether a path is the glob itself, or one that it has led to.
  bool is_the_glob(const std::string& path) const { return glob_ == path; }
  bool is_from_glob(const std::string& path) const { return glob_ && *glob_ != path; }

  virtual bool is_folder(const std::string& path) const = 0;
  virtual std::optional<Node> find(const std::string& path) const;
  // As FileTree::items_in.
  virtual std::vector<FolderItem> list_folder(const std::string& path,
                                              const std::string& prefix) const = 0;
  virtual std::optional<Request> follow_up(const Request& request, const Reply& reply) const;

  struct Answer {
    Reply reply;
    std::string data;
  };
  enum class Wanted { All, FirstBytes };
  // Makes a request, again if need be. It gives nothing if the remote side has no such thing.
  std::optional<Answer> fetch(const Request& request, Wanted wanted = Wanted::All) const;

 private:
  std::optional<Node> examine(const std::string& name) const override;
  std::vector<FolderItem> items_in(const std::string& folder,
                                   const std::string& prefix) const override;
  Answer fetch_once(const Request& request, Wanted wanted) const;

  Site site_;
  Url url_;
  Traits traits_;
  mutable std::optional<std::string> glob_;
  mutable std::string absence_;  // the remote side's reason for the first thing that it lacked
};

// A file without a version cannot be read in parts, since nothing would show that they belong
// together. A negative number is unknown.
Stamp make_stamp(int64_t size, std::string_view version, int64_t modified_milliseconds);
// For a file whose time, in seconds, is all that tells its versions apart.
Stamp stamp_by_time(int64_t size, int64_t modified_seconds);
inline std::string_view version_of(const Stamp& stamp) {
  return stamp.version.data();
}

inline bool is_same_version(const std::optional<Stamp>& now, const Stamp& before) {
  return now && now->size == before.size && now->version == before.version;
}
inline std::optional<Stamp> stamp_if_file(const std::optional<Node>& node) {
  return node && node->kind == Node::Kind::File ? std::optional(node->stamp) : std::nullopt;
}

// As CURLOPT_RANGE takes it.
std::string range_text(ByteRange range);
// A whole number that is not negative, or -1.
int64_t number_in(std::string_view text);
std::vector<std::string> lines_of(std::string_view text);
std::string joined_path(const std::string& folder, const std::string& path);
Failure unreadable_reply(std::string_view what);

std::unique_ptr<Protocol> make_http(Site site);
std::unique_ptr<Protocol> make_s3(Site site);
std::unique_ptr<Protocol> make_webhdfs(Site site);
std::unique_ptr<Protocol> make_sftp(Site site);
std::unique_ptr<Protocol> make_ftp(Site site);
// With `as_text`, z/OS turns records into lines of ASCII.
std::unique_ptr<Protocol> make_zos(Site site, bool as_text);

// Where z/OS keeps a COPY member of this copybook, unless no member can have such a name.
std::optional<std::string> zos_member_name(const std::string& copybook, const std::string& member);

// The bytes of a file, fetched ahead of the reader. The protocol must outlive the result.
std::unique_ptr<ByteSource> open_file(const Protocol& protocol, const Object& file,
                                      uint64_t& bytes_read);

}  // namespace cobol_fdw::storage::remote
