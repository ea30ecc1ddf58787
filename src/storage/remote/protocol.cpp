#include "cobol_fdw/storage/remote/protocol.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

constexpr size_t kMaxListingBytes = size_t{64} << 20;
constexpr size_t kMaxReasonBytes = 500;

// A short secret, such as a user's name, is likely to be part of an innocent word.
void hide(std::string& text, const std::string& secret) {
  constexpr size_t kLongSecret = 8;
  constexpr std::string_view kMask = "***";
  if (secret.empty()) return;
  for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; ++at) {
    const auto is_in_word = [&](size_t i) { return i < text.size() && is_word({&text[i], 1}, ""); };
    if (secret.size() < kLongSecret && (is_in_word(at - 1) || is_in_word(at + secret.size())))
      continue;
    text.replace(at, secret.size(), kMask);
    at += kMask.size() - 1;
  }
}

std::string on_one_line(std::string text, char replacement) {
  std::ranges::replace_if(
      text,
      [](char c) {
        return has_control_character({&c, 1});
      },
      replacement);
  return text;
}

// What a remote side says is shown on one line, and may quote what it was sent.
std::string presentable(std::string reason, const Credentials& own) {
  for (const std::string* secret : {&own.session_token, &own.token, &own.secret_access_key,
                                    &own.password, &own.access_key_id, &own.user}) {
    hide(reason, *secret);
    hide(reason, percent_encoded(*secret));
  }
  reason = on_one_line(std::move(reason), ' ');
  if (reason.size() > kMaxReasonBytes) reason.replace(kMaxReasonBytes, std::string::npos, "...");
  while (reason.ends_with('.') && !reason.ends_with("...")) reason.pop_back();
  return reason;
}

Error refused(const std::string& name, std::string why) {
  return Error(ErrorKind::PermissionDenied, concat("path ", quote(on_one_line(name, '?')),
                                                   " leads outside the server's directory"))
      .with_detail(std::move(why));
}

}  // namespace

bool Retries::allow_another(const Failure& failure) {
  constexpr int kMaxFailures = 4;
  constexpr std::chrono::milliseconds kFirstPause{25};
  if (failure.nature != Nature::Transient && failure.nature != Nature::Stall) return false;
  if (++failures_ > kMaxFailures || (failure.nature == Nature::Stall && ++stalls_ > 1))
    return false;
  progress_ = 0;

  const std::chrono::seconds asked(std::min(failure.retry_after_seconds, timeout_seconds_));
  const auto pause =
      std::max<std::chrono::milliseconds>(asked, kFirstPause * (1 << (2 * failures_ - 2)));
  for (const auto end = std::chrono::steady_clock::now() + pause;
       std::chrono::steady_clock::now() < end;) {
    wait_for_input(-1, kFirstPause.count());
  }
  return true;
}

void Retries::note_progress(size_t bytes) {
  constexpr size_t kRealProgress = size_t{1} << 20;
  progress_ += bytes;
  if (progress_ >= kRealProgress) failures_ = stalls_ = 0;
}

Protocol::Protocol(Site site, Traits traits)
    : site_(std::move(site)), url_(directory_url(site_.directory)), traits_(traits) {}

const std::string& Protocol::user() const {
  return credentials().user.empty() ? url_.user : credentials().user;
}

std::string Protocol::encoded(const std::string& path) const {
  return '/' + percent_encoded(joined_path(url_.path, path), "/");
}

std::string Protocol::path_of(const std::string& name) const {
  if (is_url(name)) {
    throw Error(ErrorKind::PermissionDenied, "a file cannot be named by a URL")
        .with_hint("Give a path relative to the server's directory.");
  }
  if (has_control_character(name)) throw refused(name, "A name cannot hold a control character.");
  if (name.starts_with('/')) throw refused(name, "Beneath a URL, every path is relative.");
  std::string path = std::filesystem::path(name).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  // Servers on Windows take a backslash for a slash.
  std::string steps = concat('/', path, '/');
  std::ranges::replace(steps, '\\', '/');
  if (steps.find("/../") != std::string::npos ||
      (!path.empty() && steps.find("//") != std::string::npos)) {
    throw refused(name, "A relative path cannot leave the directory by \"..\".");
  }
  // FTP is sent a path's last step by itself, which on Windows could name a drive.
  if (const std::string last = path.substr(path.rfind('/') + 1);
      url_.scheme.starts_with("ftp") && last.find(':') == 1) {
    throw refused(name, "A name cannot begin with a drive's letter.");
  }
  // FTP servers take this for some user's home.
  if (path.starts_with('~') && url_.path.empty() && url_.scheme.starts_with("ftp")) {
    throw refused(name, "A path cannot begin with \"~\".");
  }
  return path == "." ? "" : path;
}

std::optional<Node> Protocol::find(const std::string& path) const {
  if (const auto stamp = find_file(path)) return Node{Node::Kind::File, *stamp};
  return is_folder(path) ? std::optional(Node{Node::Kind::Folder}) : std::nullopt;
}

std::optional<Node> Protocol::examine(const std::string& name) const try {
  const std::string path = path_of(name);
  if (name.empty()) return std::nullopt;
  if (!path.empty() && !name.ends_with('/')) return find(path);
  const bool exists = traits_.has_real_folders ? is_folder(path) : !has_wildcard(path);
  return exists ? std::optional(Node{Node::Kind::Folder}) : std::nullopt;
} catch (const Failure& failure) {
  throw explained(failure, "access file", name);
}

std::vector<FolderItem> Protocol::items_in(const std::string& folder,
                                           const std::string& prefix) const try {
  std::vector<FolderItem> items = list_folder(path_of(folder), prefix);
  std::erase_if(items, [](const FolderItem& item) {
    return item.name.empty() || item.name == "." || item.name == "..";
  });
  // A listing that repeats a name must not repeat its rows.
  std::ranges::sort(items, {}, [](const FolderItem& item) {
    return std::pair(std::string_view(item.name), item.node ? item.node->kind : Node::Kind::Other);
  });
  const auto repeats =
      std::unique(items.begin(), items.end(), [](const FolderItem& a, const FolderItem& b) {
        return a.name == b.name && (!a.node || !b.node || a.node->kind == b.node->kind);
      });
  items.erase(repeats, items.end());
  return items;
} catch (const Failure& failure) {
  throw explained(failure, "list directory", folder);
}

std::vector<Object> Protocol::list(const std::string& pattern) const try {
  absence_.clear();
  glob_ = has_wildcard(pattern) ? std::optional(path_of(pattern)) : std::nullopt;
  return list_pattern(*this, pattern);
} catch (const NoMatch& error) {
  // A directory that is not there is a mistake, even where no files are needed.
  if (!examine(".")) throw system_failure(ENOENT, "open directory", site_.directory);
  if (error.names_one_file) throw missing(pattern, absence_);
  throw;
}

Object Protocol::file_named(const std::string& name) const try {
  absence_.clear();
  if (const auto stamp = find_file(path_of(name))) return {name, *stamp};
  throw missing(name, absence_);
} catch (const Failure& failure) {
  throw explained(failure, "access file", name);
}

NoMatch Protocol::missing(const std::string& name, const std::string& reason) const {
  NoMatch error(system_failure(ENOENT, "open file", name), true);
  if (!reason.empty())
    error.detail = concat("The remote side says: ", presentable(reason, credentials()), ".");
  return error;
}

Error Protocol::explained(Error error, std::string_view action, std::string_view name) const {
  error.message = concat("could not ", action, " ", quote(name), ": ",
                         presentable(std::move(error.message), credentials()));
  error.detail = concat("The server's directory is ", quote(site_.directory), ".");
  return error;
}

std::optional<Request> Protocol::follow_up(const Request& /*request*/,
                                           const Reply& /*reply*/) const {
  return std::nullopt;
}

size_t Protocol::advance(std::unique_ptr<Transfer>& transfer, std::span<uint8_t> room) const {
  while (!transfer->is_done()) {
    const size_t count = transfer->step(room);
    if (!transfer->is_done() || transfer->reply().received > 0) return count;
    std::optional<Request> next = follow_up(transfer->request(), transfer->reply());
    if (!next) break;
    next->follow_ups = transfer->request().follow_ups + 1;
    transfer = std::make_unique<Transfer>(site_, std::move(*next));
  }
  return 0;
}

Failure Protocol::failure_of(const Reply& reply) const {
  if (reply.has_stalled) {
    // A firewall may have forgotten a connection while it was idle.
    Failure stall(ErrorKind::Connection,
                  concat("timed out after ", count_of(site_.options.timeout_seconds, "second"),
                         " without progress"),
                  reply.received > 0 || reply.was_reused ? Nature::Stall : Nature::Lasting);
    stall.hint = "The server's option \"timeout\" sets the limit.";
    return stall;
  }
  Failure failure(ErrorKind::Connection, reply.message);
  switch (reply.code) {
    case CURLE_REMOTE_FILE_NOT_FOUND:
      return {ErrorKind::FileNotFound, reply.message, Nature::Missing};
    case CURLE_REMOTE_ACCESS_DENIED:
      return {ErrorKind::PermissionDenied, reply.message};
    case CURLE_LOGIN_DENIED:
      failure.kind = ErrorKind::LoginRefused;
      failure.hint = "Check the user mapping. Without one, access is anonymous.";
      break;
    case CURLE_PEER_FAILED_VERIFICATION:
      failure.hint = "The option \"ca_file\" names the certificates to trust.";
      break;
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_ABORTED_BY_CALLBACK:
      failure.nature = Nature::Transient;
      break;
    default:
      if (reply.was_cut) failure.nature = Nature::Transient;
  }
  return failure;
}

Protocol::Answer Protocol::fetch_once(const Request& request, Wanted wanted) const {
  auto transfer = std::make_unique<Transfer>(site_, request);
  // A reply of one byte is complete, and waiting for its end saves the connection.
  const size_t most = wanted == Wanted::All ? kMaxListingBytes : 1;
  for (advance(transfer); !transfer->is_done() && transfer->held() <= most; advance(transfer)) {
    Transfer::wait(std::array{transfer.get()});
  }
  if (transfer->held() <= most && !transfer->reply().is_success())
    throw failure_of(transfer->reply());
  if (transfer->held() > most && wanted == Wanted::All) {
    throw Failure(ErrorKind::LimitExceeded,
                  concat("the reply is longer than ", most >> 20, " MiB"));
  }
  Answer answer{transfer->reply(), std::string(transfer->held(), '\0')};
  transfer->take({reinterpret_cast<uint8_t*>(answer.data.data()), answer.data.size()});
  return answer;
}

std::optional<Protocol::Answer> Protocol::fetch(const Request& request, Wanted wanted) const {
  for (Retries retries(site_.options);;) {
    try {
      return fetch_once(request, wanted);
    } catch (const Failure& failure) {
      if (failure.nature == Nature::Missing) {
        if (absence_.empty()) absence_ = failure.message;
        return std::nullopt;
      }
      if (!retries.allow_another(failure)) throw;
    }
  }
}

Stamp make_stamp(int64_t size, std::string_view version, int64_t modified_milliseconds) {
  Stamp stamp;
  stamp.has_size = size >= 0;
  stamp.size = std::max<int64_t>(size, 0);
  if (version.size() < stamp.version.size()) version.copy(stamp.version.data(), version.size());
  stamp.is_stream = size < 0 || (size > 0 && version_of(stamp).empty());
  constexpr int64_t kLatest = INT64_MAX / 1'000'000 - 1000;
  if (modified_milliseconds >= 0 && modified_milliseconds < kLatest) {
    stamp.modified_us = modified_milliseconds * 1000;
    // A time in whole seconds may stand for any moment of that second.
    const int64_t doubt = modified_milliseconds % 1000 == 0 ? 1000 : 0;
    stamp.changed_ns = (modified_milliseconds + doubt) * 1'000'000;
  }
  return stamp;
}

Stamp stamp_by_time(int64_t size, int64_t modified_seconds) {
  if (modified_seconds < 0) return make_stamp(size, "", -1);
  return make_stamp(size, concat(modified_seconds), modified_seconds * 1000);
}

std::string range_text(ByteRange range) {
  return concat(range.begin, '-', range.end == kUnknownEnd ? "" : concat(range.end - 1));
}

int64_t number_in(std::string_view text) {
  int64_t number = -1;
  const auto result = std::from_chars(text.begin(), text.end(), number);
  return result.ptr == text.end() && number >= 0 ? number : -1;
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

std::string joined_path(const std::string& folder, const std::string& path) {
  return concat(folder, folder.empty() || path.empty() ? "" : "/", path);
}

Failure unreadable_reply(std::string_view what) {
  return {ErrorKind::Connection, concat("the reply is not a valid ", what), Nature::Transient};
}

}  // namespace cobol_fdw::storage::remote
