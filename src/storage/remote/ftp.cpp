#include "cobol_fdw/storage/remote/ftp.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

std::string last_line(const Reply& reply) {
  return reply.lines.empty() ? "" : reply.lines.back();
}

// Some FTP servers refuse to list what is empty, with the code that they use for what is forbidden.
bool tells_of_nothing(const std::string& reply) {
  const std::string text = to_lower(reply);
  return std::ranges::any_of(
      std::array{"no files", "no data sets", "no members", "no such", "not found"},
      [&](const char* words) { return text.find(words) != std::string::npos; });
}

}  // namespace

std::optional<Stamp> Ftp::find_file(const std::string& path) const {
  const std::optional<Answer> answer = describe(path);
  if (!answer) return std::nullopt;
  const Reply& reply = answer->reply;
  // A server that has no SIZE cannot say that this is no file.
  if (reply.length < 0 && is_folder(path)) return std::nullopt;
  return stamp_by_time(reply.length, reply.modified_seconds);
}

std::optional<ByteRange> Ftp::range_in(const Reply& reply, const Stamp& stamp,
                                       ByteRange asked) const {
  const auto accepts_offset = [](const std::string& line) { return line.starts_with("350"); };
  if (asked.begin > 0 && std::ranges::none_of(reply.lines, accepts_offset)) asked = {0, stamp.size};
  return FileServer::range_in(reply, stamp, asked);
}

Failure Ftp::failure_of(const Reply& reply) const {
  Failure failure = Protocol::failure_of(reply);
  const std::string last = last_line(reply);
  if (reply.has_stalled || !(last.starts_with('4') || last.starts_with('5'))) return failure;
  failure.message += concat(": ", last);
  failure.nature = last.starts_with('4') ? Nature::Transient : Nature::Lasting;
  if (reply.code == CURLE_FTP_COULDNT_RETR_FILE && last.starts_with("550") &&
      !tells_of_nothing(last)) {
    return {ErrorKind::PermissionDenied, last};
  }
  // FTP has this one reply for what is missing and what is forbidden.
  const bool is_of_name = reply.code == CURLE_REMOTE_FILE_NOT_FOUND ||
                          reply.code == CURLE_REMOTE_ACCESS_DENIED ||
                          reply.code == CURLE_FTP_COULDNT_RETR_FILE;
  if (is_of_name && last.starts_with("550"))
    return {ErrorKind::FileNotFound, last, Nature::Missing};
  return failure;
}

Request Ftp::request_for(const std::string& target) const {
  return {
      concat("ftp://", url().authority(), target),
      {{CURLOPT_USERNAME, user().empty() ? "anonymous" : user()},
       {CURLOPT_PASSWORD,
        user().empty() && credentials().password.empty() ? "anonymous@" : credentials().password},
       {CURLOPT_USE_SSL, long{url().scheme == "ftps" ? CURLUSESSL_ALL : CURLUSESSL_NONE}},
       {CURLOPT_FTP_SKIP_PASV_IP, 1L},
       {CURLOPT_FTP_FILEMETHOD, long{CURLFTPMETHOD_SINGLECWD}}}};
}

// libcurl takes 450 for an empty folder, and vsftpd ends with 226 even if it could not read one.
void Ftp::check_listing(const Reply& reply) const {
  const std::string last = last_line(reply);
  if ((last.starts_with('4') && !tells_of_nothing(last)) ||
      last.find("failed to open") != std::string::npos) {
    throw Failure(ErrorKind::PermissionDenied, last);
  }
}

std::optional<Node> Ftp::find(const std::string& path) const {
  const std::optional<Node> node = Protocol::find(path);
  if (!node && is_from_glob(path)) check_is_absent(path);
  return node;
}

std::vector<FolderItem> Ftp::list_folder(const std::string& path, const std::string& prefix) const {
  std::vector<FolderItem> items = FileServer::list_folder(path, prefix);
  if (items.empty() && !path.empty()) find(path);  // throws if the folder is forbidden
  return items;
}

// A glob passes over what is missing, but must not pass over what is forbidden.
void Ftp::check_is_absent(const std::string& path) const {
  const size_t slash = path.rfind('/');
  const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
  if (std::ranges::count(list_folder(parent, ""), path.substr(slash + 1), &FolderItem::name) > 0) {
    throw Failure(ErrorKind::PermissionDenied,
                  concat(quote(path), " is listed, but the server refuses it (550)"));
  }
}

// A listing has no length, and the server cannot know whether all of it arrived. So it is
// fetched until it comes the same way twice.
std::string Ftp::fetch_listing(const Request& request) const {
  constexpr int kMaxRepeats = 5;
  std::string listing = FileServer::fetch_listing(request);
  for (int repeats = 0; repeats < kMaxRepeats; ++repeats) {
    const std::string before = std::exchange(listing, FileServer::fetch_listing(request));
    if (listing == before && (listing.empty() || listing.ends_with('\n'))) return listing;
  }
  throw Failure(ErrorKind::Connection, "the listing keeps changing or breaking off");
}

// A server that has no REST can still send the whole file.
std::optional<Request> Ftp::follow_up(const Request& request, const Reply& reply) const {
  Request whole = request;
  const bool can_do_without =
      reply.code == CURLE_FTP_COULDNT_USE_REST && whole.options.erase(CURLOPT_RANGE) > 0;
  return can_do_without ? std::optional(whole) : std::nullopt;
}

// Without a body, libcurl only changes to the folder.
bool Ftp::is_folder(const std::string& path) const {
  Request request = listing(path);
  request.options[CURLOPT_NOBODY] = 1L;
  return fetch(request).has_value();
}

std::unique_ptr<Protocol> make_ftp(Site site) {
  return std::make_unique<Ftp>(std::move(site));
}

}  // namespace cobol_fdw::storage::remote
