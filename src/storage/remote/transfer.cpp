#include "cobol_fdw/storage/remote/transfer.hpp"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/confinement.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::storage::remote {
namespace {

constexpr long kReceiveBytes = 128 << 10;
constexpr size_t kMaxComplaintBytes = size_t{64} << 10;
constexpr size_t kMaxLines = 64;
constexpr size_t kMaxIdleConnections = 8;
constexpr long kWaitMilliseconds = 100;

// A setting that is silently missing could be one that verifies the remote side.
template <typename Value>
void set(CURL* handle, CURLoption option, Value value) {
  const CURLcode code = curl_easy_setopt(handle, option, value);
  if (code == CURLE_OK) return;
  throw Error(ErrorKind::NotSupported, "the installed libcurl cannot make this request")
      .with_detail(concat("It refuses CURLOPT_", curl_easy_option_by_id(option)->name, ": ",
                          curl_easy_strerror(code), "."));
}

void check(CURLMcode code) {
  if (code != CURLM_OK) throw Error(ErrorKind::Connection, curl_multi_strerror(code));
}

FileDescriptor file_in_memory(const std::string& text) {
  FileDescriptor file(memfd_create("cobol_fdw", MFD_CLOEXEC));
  if (!file.is_open() || write(file.get(), text.data(), text.size()) != std::ssize(text)) {
    throw system_failure(errno, "create file in memory", "cobol_fdw");
  }
  return file;
}

bool is_closed_by_peer(int socket) {
  pollfd state{socket, POLLRDHUP, 0};
  return poll(&state, 1, 0) > 0;
}

// No exception may pass through libcurl, and a short count makes it fail the transfer.
template <void (Transfer::*add)(std::string_view)>
size_t receive(char* data, size_t /*size*/, size_t count, void* transfer) noexcept try {
  (static_cast<Transfer*>(transfer)->*add)({data, count});
  return count;
} catch (const std::exception&) {
  return 0;
}

}  // namespace

// libcurl's handles for one transfer at a time, with the sockets that they keep open.
class Connection {
 public:
  // The site's idle connection that was used last, or else a new one.
  static std::unique_ptr<Connection> take(const Site& site) {
    auto& idle = idle_connections();
    const auto found = std::find_if(idle.rbegin(), idle.rend(),
                                    [&](const auto& one) { return one->site_ == site; });
    if (found == idle.rend()) return std::make_unique<Connection>(site);
    std::unique_ptr<Connection> connection = std::move(*found);
    idle.erase(std::next(found).base());
    return connection;
  }

  static void keep(std::unique_ptr<Connection> connection) {
    curl_multi_remove_handle(connection->multi(), connection->easy());
    curl_easy_reset(connection->easy());
    if (!connection->is_open()) return;
    auto& idle = idle_connections();
    if (idle.size() == kMaxIdleConnections) idle.erase(idle.begin());
    idle.push_back(std::move(connection));
  }

  explicit Connection(Site site) : site_(std::move(site)) {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) throw Error(ErrorKind::Connection, curl_easy_strerror(started));
    multi_.reset(curl_multi_init());
    easy_.reset(curl_easy_init());
    if (!multi_ || !easy_) throw std::bad_alloc();
    // WebHDFS has a name node and a data node.
    check(curl_multi_setopt(multi(), CURLMOPT_MAXCONNECTS, 2L));
    sockets_.reserve(kMaxSockets);
    if (hooks.count_descriptors != nullptr) hooks.count_descriptors(kDescriptors);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // libcurl waits for an answer to its goodbye, which could not be cancelled, unless the socket is
  // already shut.
  ~Connection() {
    for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
    curl_multi_remove_handle(multi(), easy());
    easy_.reset();
    multi_.reset();
    if (hooks.count_descriptors != nullptr) hooks.count_descriptors(-kDescriptors);
  }

  CURL* easy() const { return easy_.get(); }
  CURLM* multi() const { return multi_.get(); }
  bool is_open() const { return !sockets_.empty(); }
  bool was_cut() const { return was_cut_ || std::ranges::any_of(sockets_, is_closed_by_peer); }

  void start() {
    was_cut_ = false;
    set(easy(), CURLOPT_OPENSOCKETFUNCTION, open_socket);
    set(easy(), CURLOPT_OPENSOCKETDATA, this);
    set(easy(), CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    set(easy(), CURLOPT_CLOSESOCKETDATA, this);
    set(easy(), CURLOPT_RESOLVER_START_FUNCTION, block_signals);
    set(easy(), CURLOPT_RESOLVER_START_DATA, this);
    check(curl_multi_add_handle(multi(), easy()));
  }

  // Gives the outcome once the transfer has ended.
  std::optional<CURLcode> perform() {
    int count = 0;
    const CURLMcode code = curl_multi_perform(multi(), &count);
    if (const auto signals = std::exchange(signals_before_, std::nullopt)) {
      pthread_sigmask(SIG_SETMASK, &*signals, nullptr);
    }
    check(code);
    const CURLMsg* message = curl_multi_info_read(multi(), &count);
    return message != nullptr ? std::optional(message->data.result) : std::nullopt;
  }

 private:
  static constexpr int kDescriptors = 4;  // two sockets, and a pair of libcurl's own
  static constexpr size_t kMaxSockets = 16;

  // The list is never destroyed, because the server's exit handler may yet end a scan.
  static std::vector<std::unique_ptr<Connection>>& idle_connections() {
    static auto* const idle = new std::vector<std::unique_ptr<Connection>>;
    return *idle;
  }

  static curl_socket_t open_socket(void* self, curlsocktype, curl_sockaddr* address) noexcept {
    std::vector<int>& sockets = static_cast<Connection*>(self)->sockets_;
    if (sockets.size() == kMaxSockets) return CURL_SOCKET_BAD;
    const int number = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (number >= 0) sockets.push_back(number);
    return number;
  }

  static int close_socket(void* self, curl_socket_t socket) noexcept {
    auto* connection = static_cast<Connection*>(self);
    connection->was_cut_ = connection->was_cut_ || is_closed_by_peer(socket);
    std::erase(connection->sockets_, socket);
    return close(socket);
  }

  // libcurl looks a name up in a thread, which must never run the server's signal handlers.
  static int block_signals(void* /*resolver*/, void* /*reserved*/, void* self) noexcept {
    std::optional<sigset_t>& before = static_cast<Connection*>(self)->signals_before_;
    sigset_t all;
    sigfillset(&all);
    if (!before) pthread_sigmask(SIG_BLOCK, &all, &before.emplace());
    return 0;
  }

  Site site_;
  std::vector<int> sockets_;
  bool was_cut_ = false;
  std::optional<sigset_t> signals_before_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{nullptr, curl_easy_cleanup};
};

void Request::add_header(std::string line) {
  std::get<Lines>(options.try_emplace(CURLOPT_HTTPHEADER, Lines()).first->second)
      .push_back(std::move(line));
}

std::string Reply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

Transfer::Transfer(const Site& site, Request request)
    : request_(std::move(request)),
      is_http_(to_lower(request_.url).starts_with("http")),
      timeout_(std::chrono::seconds(site.options.timeout_seconds)),
      connection_(Connection::take(site)) {
  reply_.was_reused = connection_->is_open();
  // Opening a named pipe would block.
  if (site.options.ca_file && !reply_.was_reused) open_regular_file({}, *site.options.ca_file);
  configure(site.options);
  connection_->start();
}

Transfer::~Transfer() = default;

void Transfer::configure(const RemoteOptions& options) {
  CURL* easy = connection_->easy();
  set(easy, CURLOPT_URL, request_.url.c_str());
  set(easy, CURLOPT_PROXY, "");  // rather than the environment's
  set(easy, CURLOPT_USERAGENT, "cobol_fdw");
  set(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(easy, CURLOPT_BUFFERSIZE, kReceiveBytes);
  set(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  // should_stop() keeps the time, so libcurl's own limits are set past it.
  set(easy, CURLOPT_CONNECTTIMEOUT, long{options.timeout_seconds} + 1);
  set(easy, CURLOPT_SERVER_RESPONSE_TIMEOUT, long{options.timeout_seconds} + 1);
  set(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  set(easy, CURLOPT_QUICK_EXIT, 1L);  // a cancel does not wait for the lookup of a name
#endif
  if (options.ca_file) {
    set(easy, CURLOPT_CAINFO, options.ca_file->c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);  // some TLS libraries have none to unset
  }

  set(easy, CURLOPT_ERRORBUFFER, message_);
  set(easy, CURLOPT_HEADERFUNCTION, receive<&Transfer::add_header_line>);
  set(easy, CURLOPT_HEADERDATA, this);
  set(easy, CURLOPT_WRITEFUNCTION, receive<&Transfer::add_data>);
  set(easy, CURLOPT_WRITEDATA, this);
  // libcurl blocks at the end of an FTP or SFTP transfer, and calls this while it does.
  const curl_xferinfo_callback watch = [](void* self, auto...) -> int {
    return static_cast<Transfer*>(self)->should_stop();
  };
  set(easy, CURLOPT_XFERINFOFUNCTION, watch);
  set(easy, CURLOPT_XFERINFODATA, this);
  set(easy, CURLOPT_NOPROGRESS, 0L);

  for (const auto& [option, value] : request_.options) {
    if (const auto* number = std::get_if<long>(&value)) {
      set(easy, option, *number);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      set(easy, option, text->c_str());
    } else if (const auto* file = std::get_if<Request::FileText>(&value)) {
      const int descriptor = files_.emplace_back(file_in_memory(file->text)).get();
      set(easy, option, concat("/proc/self/fd/", descriptor).c_str());
    } else {
      List& list = lists_.emplace_back(nullptr, curl_slist_free_all);
      for (const std::string& line : std::get<Request::Lines>(value)) {
        curl_slist* longer = curl_slist_append(list.get(), line.c_str());
        if (longer == nullptr) throw std::bad_alloc();
        if (!list) list.reset(longer);
      }
      set(easy, option, list.get());
    }
  }
}

void Transfer::add_header_line(std::string_view line) {
  last_progress_ = Clock::now();
  line = strip(line);
  if (!is_http_) {
    if (reply_.lines.size() == kMaxLines) reply_.lines.erase(reply_.lines.begin());
    if (!line.empty() && is_digit(line.front())) reply_.lines.emplace_back(line);
  } else if (line.starts_with("HTTP/")) {
    reply_.lines = {std::string(line.substr(line.find(' ') + 1))};
    reply_.status = std::strtol(reply_.lines.front().c_str(), nullptr, 10);
    reply_.headers.clear();
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    if (reply_.headers.size() > 4 * kMaxLines) throw std::length_error("too many headers");
    reply_.headers[to_lower(line.substr(0, colon))] = strip(line.substr(colon + 1));
  }
}

void Transfer::add_data(std::string_view data) {
  last_progress_ = Clock::now();
  if (reply_.status >= 300) {
    if (reply_.complaint.size() > kMaxComplaintBytes) throw std::length_error("endless complaint");
    reply_.complaint += data;
    return;
  }
  reply_.received += data.size();
  const size_t direct = data.copy(reinterpret_cast<char*>(room_.data()), room_.size());
  room_ = room_.subspan(direct);
  if (direct < data.size()) held_ += chunks_.emplace_back(data.substr(direct)).size();
}

bool Transfer::should_stop() const {
  return Clock::now() - last_progress_ > timeout_ ||
         (hooks.is_interrupted != nullptr && hooks.is_interrupted());
}

size_t Transfer::step(std::span<uint8_t> room) {
  if (is_done()) return 0;
  // The remote side is not to blame for the time in which nobody listened, as under a cursor.
  const Clock::duration pause = Clock::now() - last_step_;
  if (pause > 2 * std::chrono::milliseconds(kWaitMilliseconds)) last_progress_ += pause;

  if (held_ > 0) room = {};
  room_ = room;
  const bool had_begun = has_begun();
  std::optional<CURLcode> outcome = connection_->perform();
  const size_t count = room.size() - std::exchange(room_, {}).size();
  last_step_ = Clock::now();

  if (!outcome && should_stop()) outcome = CURLE_ABORTED_BY_CALLBACK;
  if (outcome || had_begun != has_begun()) read_details();
  if (outcome) finish(*outcome);
  check_interrupts();
  return count;
}

void Transfer::read_details() {
  CURL* easy = connection_->easy();
  curl_off_t number = -1;
  curl_easy_getinfo(easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &number);
  reply_.length = number;
  curl_easy_getinfo(easy, CURLINFO_FILETIME_T, &number);
  reply_.modified_seconds = number;
  const char* location = nullptr;
  curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
  if (location != nullptr) reply_.location = location;
}

void Transfer::finish(CURLcode code) {
  std::unique_ptr<Connection> connection = std::move(connection_);
  reply_.was_cut = connection->was_cut();
  const bool is_answer =
      code == CURLE_OK || code == CURLE_REMOTE_FILE_NOT_FOUND || code == CURLE_REMOTE_ACCESS_DENIED;
  // After a cut, libcurl passes over some of SFTP's failures, and gives others the code of
  // whichever came last on that connection.
  if (is_answer && reply_.was_cut && request_.url.starts_with("sftp:")) {
    code = CURLE_RECV_ERROR;
    *message_ = '\0';
  }
  reply_.code = code;
  reply_.has_stalled = code != CURLE_OK && Clock::now() - last_progress_ > timeout_;
  if (code != CURLE_OK) reply_.message = *message_ != '\0' ? message_ : curl_easy_strerror(code);
  if (is_answer && code != CURLE_RECV_ERROR) Connection::keep(std::move(connection));
}

size_t Transfer::take(std::span<uint8_t> into) {
  size_t count = 0;
  while (count < into.size() && !chunks_.empty()) {
    const size_t copied =
        chunks_.front().copy(reinterpret_cast<char*>(&into[count]), into.size() - count, taken_);
    count += copied;
    taken_ += copied;
    if (taken_ < chunks_.front().size()) break;
    chunks_.pop_front();
    taken_ = 0;
  }
  held_ -= count;
  return count;
}

// The server waits on its latch and one descriptor, so an epoll instance stands for the sockets.
void Transfer::wait(std::span<Transfer* const> transfers) {
  const FileDescriptor sockets(epoll_create1(EPOLL_CLOEXEC));
  if (!sockets.is_open()) throw system_failure(errno, "wait for", "a remote server");
  long milliseconds = kWaitMilliseconds;
  for (const Transfer* transfer : transfers) {
    if (transfer->is_done()) continue;
    fd_set readable{};
    fd_set writable{};
    fd_set unused{};
    int highest = -1;
    long due = -1;
    check(
        curl_multi_fdset(transfer->connection_->multi(), &readable, &writable, &unused, &highest));
    check(curl_multi_timeout(transfer->connection_->multi(), &due));
    // There may be no socket yet, or one whose number is too high for such a set.
    if (highest < 0) due = 1;
    if (due >= 0) milliseconds = std::min(milliseconds, due);
    for (int socket = 0; socket <= highest; ++socket) {
      epoll_event wanted{};
      if (FD_ISSET(socket, &readable)) wanted.events |= EPOLLIN;
      if (FD_ISSET(socket, &writable)) wanted.events |= EPOLLOUT;
      if (wanted.events != 0) epoll_ctl(sockets.get(), EPOLL_CTL_ADD, socket, &wanted);
    }
  }
  wait_for_input(sockets.get(), static_cast<int>(milliseconds));
}

}  // namespace cobol_fdw::storage::remote
