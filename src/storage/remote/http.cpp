#include "cobol_fdw/storage/remote/http.hpp"

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

constexpr long kOk = 200;
constexpr long kPartialContent = 206;
constexpr size_t kMaxRedirects = 5;

// From "bytes 0-9/100". A part that is missing is -1.
struct ContentRange {
  explicit ContentRange(const Reply& reply) {
    const std::string text = reply.header("content-range");
    const size_t space = text.find(' ');
    const size_t dash = text.find('-');
    const size_t slash = text.find('/');
    if (slash == std::string::npos) return;
    total = number_in(text.substr(slash + 1));
    if (space > dash || dash > slash) return;
    first = number_in(text.substr(space + 1, dash - space - 1));
    last = number_in(text.substr(dash + 1, slash - dash - 1));
  }

  int64_t first = -1;
  int64_t last = -1;
  int64_t total = -1;
};

Stamp stamp_of(const Reply& reply) {
  const int64_t size = reply.status == kOk ? reply.length : ContentRange(reply).total;
  const int64_t seconds = curl_getdate(reply.header("last-modified").c_str(), nullptr);
  const std::string tag = reply.header("etag");
  // A weak tag does not promise the same bytes.
  if (tag.empty() || tag.starts_with("W/")) return stamp_by_time(size, seconds);
  // A tag that is too long to keep can still be compared by its hash.
  const bool fits = tag.size() < Stamp().version.size();
  return make_stamp(size, fits ? tag : concat('#', std::hash<std::string>()(tag)), seconds * 1000);
}

std::string origin_of(const Url& url) {
  const std::string_view usual_port = url.scheme == "https" ? "443" : "80";
  return concat(url.scheme, "://", to_lower(url.host), ':',
                url.port.empty() ? usual_port : url.port);
}

bool is_beneath(const std::string& address, const Url& base) try {
  const Url target = endpoint_url(address);
  const std::string path = '/' + target.path;
  // Some servers take a backslash for a slash, or "..;" for "..".
  return origin_of(target) == origin_of(base) &&
         (base.path.empty() || target.path.starts_with(base.path + '/')) &&
         path.find('\\') == std::string::npos && path.find("/..") == std::string::npos;
} catch (const Error&) {
  return false;
}

}  // namespace

std::string address_of(const Url& base, const std::string& path) {
  return concat(base.scheme, "://", base.authority(), '/',
                percent_encoded(joined_path(base.path, path), "/"));
}

Request Http::request_for(std::string address) const {
  Request request{std::move(address)};
  if (!credentials().token.empty()) {
    request.add_header("Authorization: Bearer " + credentials().token);
  } else if (!user().empty() || !credentials().password.empty()) {
    request.options = {{CURLOPT_USERNAME, user()}, {CURLOPT_PASSWORD, credentials().password}};
  }
  return request;
}

// Unlike HEAD, a GET of one byte gets the reason for a refusal.
std::optional<Stamp> Http::find_file(const std::string& path) const {
  Request request = request_for(address_of(base(), path));
  request.options[CURLOPT_RANGE] = range_text({0, 1});
  std::optional<Answer> answer;
  try {
    answer = fetch(request, Wanted::FirstBytes);
  } catch (const Failure& failure) {
    // An empty file has no first byte, but only a request for all of it proves that it is empty.
    if (failure.kind != ErrorKind::OutOfRange) throw;
    request.options.erase(CURLOPT_RANGE);
    answer = fetch(request, Wanted::FirstBytes);
  }
  if (!answer) return std::nullopt;
  const long status = answer->reply.status;
  if (status != kOk && status != kPartialContent) throw failure_of(answer->reply);
  // Whether ranges work must not go into the stamp. A cache may honour them at one time and not
  // at another, and slices that disagreed about it would divide the file differently.
  return stamp_of(answer->reply);
}

std::vector<FolderItem> Http::list_folder(const std::string& /*path*/,
                                          const std::string& /*prefix*/) const {
  Failure failure(ErrorKind::NotSupported, "HTTP has no listing");
  failure.hint = "Name one file.";
  throw Failure(failure);
}

Request Http::download(const std::string& path, const Stamp& stamp, ByteRange range) const {
  Request request = request_for(address_of(base(), path));
  if (!stamp.is_stream) request.options[CURLOPT_RANGE] = range_text(range);
  if (version_of(stamp).starts_with('"'))
    request.add_header(concat("If-Match: ", version_of(stamp)));
  return request;
}

std::optional<ByteRange> Http::range_in(const Reply& reply, const Stamp& stamp,
                                        ByteRange /*asked*/) const {
  if (reply.status != kOk && reply.status != kPartialContent) throw failure_of(reply);
  const Stamp now = stamp_of(reply);
  if (!version_of(stamp).empty() && !version_of(now).empty() && now.version != stamp.version)
    return std::nullopt;
  if (now.has_size && stamp.has_size && now.size != stamp.size) return std::nullopt;

  if (reply.status == kPartialContent) {
    const ContentRange range(reply);
    if (stamp.is_stream || range.first < 0 || range.last < range.first ||
        std::cmp_greater_equal(range.last, stamp.size)) {
      throw unreadable_reply("range");
    }
    return ByteRange{static_cast<uint64_t>(range.first), static_cast<uint64_t>(range.last) + 1};
  }
  if (stamp.has_size) return ByteRange{0, stamp.size};
  if (!now.has_size && !to_lower(reply.header("transfer-encoding")).ends_with("chunked")) {
    throw Failure(ErrorKind::Connection, "the reply has no length, so a cut in it would go unseen");
  }
  return ByteRange{};
}

bool Http::is_redirect(const Reply& reply) {
  return reply.code == CURLE_OK && reply.status / 100 == 3 && !reply.location.empty();
}

Failure Http::refused_redirect(const Reply& reply, std::string_view why) {
  return {ErrorKind::PermissionDenied, concat("the redirect (HTTP ", reply.status, ") ", why)};
}

std::optional<Request> Http::follow_up(const Request& request, const Reply& reply) const {
  if (!is_redirect(reply)) return std::nullopt;
  const std::string address = reply.location.substr(0, reply.location.find_first_of("?#"));
  if (!is_beneath(address, base()))
    throw refused_redirect(reply, "leads outside the server's directory");
  // What comes from there is an index page, which must not be read as data.
  if (address.ends_with('/'))
    throw Failure(ErrorKind::NotARegularFile, "it is a directory, and HTTP has no listing");
  if (request.follow_ups == kMaxRedirects) throw refused_redirect(reply, "is one too many");
  Request next = request;
  next.url = reply.location;
  return next;
}

Failure Http::failure_of(const Reply& reply) const {
  if (reply.status < 300 && reply.code != CURLE_OK) return Protocol::failure_of(reply);
  Failure failure(ErrorKind::Connection,
                  concat("HTTP ", reply.lines.empty() ? "" : reply.lines.front()));
  switch (reply.status) {
    case 401:
      failure.kind = ErrorKind::LoginRefused;
      [[fallthrough]];
    case 403:
      if (reply.status == 403) failure.kind = ErrorKind::PermissionDenied;
      failure.hint = "Check the user mapping. Without one, access is anonymous.";
      break;
    case 404:
    case 410:
      failure.kind = ErrorKind::FileNotFound;
      failure.nature = Nature::Missing;
      break;
    case 416:
      failure.kind = ErrorKind::OutOfRange;
      break;
    case 408:
    case 429:
    case 500:
    case 502:
    case 503:
    case 504:
      failure.nature = Nature::Transient;
      failure.retry_after_seconds = number_in(reply.header("retry-after"));
      break;
    default:
      break;
  }
  return failure;
}

std::unique_ptr<Protocol> make_http(Site site) {
  // The tags of most web servers are made of a file's time and size.
  return std::make_unique<Http>(std::move(site), Protocol::Traits{.proof = Protocol::Proof::InReply,
                                                                  .ranges_in_flight = 4,
                                                                  .has_cheap_ranges = true,
                                                                  .has_real_folders = false,
                                                                  .has_coarse_versions = true});
}

}  // namespace cobol_fdw::storage::remote
