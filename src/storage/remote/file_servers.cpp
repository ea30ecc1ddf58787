// SFTP, FTP, and the data sets that z/OS serves through FTP. libcurl gives them one shape.

#include <fnmatch.h>

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/protocol.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

class FileServer : public Protocol {
 public:
  Request download(const std::string& path, const Stamp& stamp, ByteRange range) const override {
    Request request = request_for(encoded(path));
    request.options[CURLOPT_FILETIME] = 1L;
    // A range with an end is aborted there, which costs FTP its connection.
    if (range.end == stamp.size) range.end = kUnknownEnd;
    if (range.begin > 0 || range.end != kUnknownEnd)
      request.options[CURLOPT_RANGE] = range_text(range);
    return request;
  }

  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                    ByteRange asked) const override {
    const Stamp now = stamp_by_time(-1, reply.modified_seconds);
    const bool differs = !version_of(now).empty() && now.version != stamp.version;
    return differs ? std::nullopt : std::optional(asked);
  }

 protected:
  FileServer(Site site, bool has_cheap_ranges)
      : Protocol(std::move(site), {.proof = Proof::AfterReading,
                                   .ranges_in_flight = 1,  // each would take a login
                                   .has_cheap_ranges = has_cheap_ranges,
                                   .has_real_folders = true,
                                   .has_coarse_versions = true}) {}

  // A request with the credentials, for what follows the host in a URL.
  virtual Request request_for(const std::string& target) const = 0;

  std::optional<Answer> describe(const std::string& path) const {
    Request request = request_for(encoded(path));
    request.options[CURLOPT_NOBODY] = request.options[CURLOPT_FILETIME] = 1L;
    return fetch(request);
  }

  Request listing(const std::string& path) const {
    const std::string target = encoded(path);
    Request request = request_for(target.ends_with('/') ? target : target + '/');
    request.options[CURLOPT_DIRLISTONLY] = 1L;
    return request;
  }

  virtual std::string fetch_listing(const Request& request) const {
    const std::optional<Answer> answer = fetch(request);
    if (!answer) return "";
    check_listing(answer->reply);
    return answer->data;
  }
  virtual void check_listing(const Reply& /*reply*/) const {}

  // The format of a long listing is each server's own, so only the names are taken from one.
  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& /*prefix*/) const override {
    std::vector<FolderItem> items;
    for (const std::string& line : lines_of(fetch_listing(listing(path)))) {
      // Some servers put the folder before a name, or a slash after that of a folder.
      const std::string name = line.substr(0, line.find_last_not_of('/') + 1);
      items.push_back({name.substr(name.rfind('/') + 1)});
    }
    return items;
  }
};

class Sftp final : public FileServer {
 public:
  explicit Sftp(Site site)
      : FileServer(std::move(site), true),
        host_keys_(host_keys_in(this->site().options.host_key.value_or(""))) {}

  std::optional<Stamp> find_file(const std::string& path) const override {
    return stamp_if_file(find(path));
  }

  // libssh2 asks for four times the size of the buffer ahead, also past the end of a range.
  Request download(const std::string& path, const Stamp& stamp, ByteRange range) const override {
    constexpr uint64_t kLeast = 32 << 10;
    constexpr uint64_t kMost = 128 << 10;
    Request request = FileServer::download(path, stamp, range);
    request.options[CURLOPT_BUFFERSIZE] =
        static_cast<long>(std::clamp((range.end - range.begin) / 8, kLeast, kMost));
    return request;
  }

  Failure failure_of(const Reply& reply) const override {
    Failure failure = Protocol::failure_of(reply);
    // A listing that breaks off is not that of a missing folder.
    if (failure.nature == Nature::Missing && reply.received > 0) failure.nature = Nature::Lasting;
    if (reply.code == CURLE_PEER_FAILED_VERIFICATION) {
      failure.message = "the host key is not one of those in the option \"host_key\"";
    }
    if (is_about_host_key(reply)) {
      failure.hint =
          "Compare \"host_key\" with the host's public keys. Some versions of libcurl cannot use "
          "an RSA key.";
    }
    return failure;
  }

 private:
  static bool is_about_host_key(const Reply& reply) {
    return reply.code == CURLE_PEER_FAILED_VERIFICATION || reply.code == CURLE_FAILED_INIT;
  }

  Request request_for(const std::string& target) const override {
    Request request{concat("sftp://", url().authority(), target)};
    request.options = {{CURLOPT_USERNAME, user().empty() ? "anonymous" : user()},
                       {CURLOPT_PASSWORD, credentials().password},
                       {CURLOPT_SSH_KNOWNHOSTS, known_host(0)}};
    // Any other method would look for an agent, or for keys in the home folder.
    long methods = CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD;
    if (!credentials().private_key.empty()) {
      methods = CURLSSH_AUTH_PUBLICKEY;
      request.options[CURLOPT_KEYPASSWD] = credentials().password;
      std::string key;
      for (const std::string& line : lines_of(strip(credentials().private_key)))
        key += concat(strip(line), '\n');
      request.options[CURLOPT_SSH_PRIVATE_KEYFILE] = Request::FileText{key};
    }
    request.options[CURLOPT_SSH_AUTH_TYPES] = methods;
    return request;
  }

  // libcurl asks the host for the type of the first key that it knows, so it gets one at a time.
  Request::FileText known_host(size_t index) const {
    std::string host = url().host;
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    const bool is_usual_port = url().port.empty() || url().port == "22";
    return {concat(is_usual_port ? host : concat('[', host, "]:", url().port), ' ',
                   host_keys_.at(index), '\n')};
  }

  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override {
    const size_t next_key = request.follow_ups + 1;
    if (!is_about_host_key(reply) || next_key >= host_keys_.size()) return std::nullopt;
    Request next = request;
    next.options[CURLOPT_SSH_KNOWNHOSTS] = known_host(next_key);
    return next;
  }

  bool is_folder(const std::string& path) const override {
    return fetch(listing(path)).has_value();
  }

  // libcurl does not tell a file's type. Some servers open a folder as if it were a file, and some
  // refuse to list a file with another error than "no such file".
  std::optional<Node> find(const std::string& path) const override {
    const auto shows_folder = [&] {
      try {
        return is_folder(path);
      } catch (const Failure& failure) {
        if (failure.nature != Nature::Lasting) throw;
        return false;
      }
    };
    std::optional<Answer> answer;
    try {
      answer = describe(path);
    } catch (const Failure& failure) {
      const bool is_refusal = failure.nature == Nature::Lasting && failure.hint.empty();
      if (is_refusal && shows_folder()) return Node{Node::Kind::Folder};
      throw;
    }
    if (!answer) return std::nullopt;
    if (shows_folder()) return Node{Node::Kind::Folder};

    // libcurl gives a size of zero as an unknown one.
    int64_t size = answer->reply.length;
    if (size < 0) {
      const std::optional<Answer> start = fetch(request_for(encoded(path)), Wanted::FirstBytes);
      if (start && start->data.empty()) size = 0;
    }
    return Node{Node::Kind::File, stamp_by_time(size, answer->reply.modified_seconds)};
  }

  std::vector<std::string> host_keys_;
};

// Some FTP servers refuse to list what is empty, with the code that they use for what is forbidden.
bool tells_of_nothing(const std::string& reply) {
  const std::string text = to_lower(reply);
  return std::ranges::any_of(
      std::array{"no files", "no data sets", "no members", "no such", "not found"},
      [&](const char* words) { return text.find(words) != std::string::npos; });
}

class Ftp : public FileServer {
 public:
  explicit Ftp(Site site) : FileServer(std::move(site), false) {}

  std::optional<Stamp> find_file(const std::string& path) const override {
    const std::optional<Answer> answer = describe(path);
    if (!answer) return std::nullopt;
    const Reply& reply = answer->reply;
    // A server that has no SIZE cannot say that this is no file.
    if (reply.length < 0 && is_folder(path)) return std::nullopt;
    return stamp_by_time(reply.length, reply.modified_seconds);
  }

  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                    ByteRange asked) const override {
    const auto accepts_offset = [](const std::string& line) { return line.starts_with("350"); };
    if (asked.begin > 0 && std::ranges::none_of(reply.lines, accepts_offset))
      asked = {0, stamp.size};
    return FileServer::range_in(reply, stamp, asked);
  }

  Failure failure_of(const Reply& reply) const override {
    Failure failure = Protocol::failure_of(reply);
    const std::string last = reply.lines.empty() ? "" : reply.lines.back();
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

 protected:
  Request request_for(const std::string& target) const override {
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
  void check_listing(const Reply& reply) const override {
    const std::string last = reply.lines.empty() ? "" : reply.lines.back();
    if ((last.starts_with('4') && !tells_of_nothing(last)) ||
        last.find("failed to open") != std::string::npos) {
      throw Failure(ErrorKind::PermissionDenied, last);
    }
  }

  std::optional<Node> find(const std::string& path) const override {
    const std::optional<Node> node = Protocol::find(path);
    if (!node && is_from_glob(path)) check_is_absent(path);
    return node;
  }

  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& prefix) const override {
    std::vector<FolderItem> items = FileServer::list_folder(path, prefix);
    if (items.empty() && !path.empty()) find(path);  // throws if the folder is forbidden
    return items;
  }

  // A glob passes over what is missing, but must not pass over what is forbidden.
  void check_is_absent(const std::string& path) const {
    const size_t slash = path.rfind('/');
    const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
    if (std::ranges::count(list_folder(parent, ""), path.substr(slash + 1), &FolderItem::name) >
        0) {
      throw Failure(ErrorKind::PermissionDenied,
                    concat(quote(path), " is listed, but the server refuses it (550)"));
    }
  }

  // A listing has no length, and the server cannot know whether all of it arrived. So it is
  // fetched until it comes the same way twice.
  std::string fetch_listing(const Request& request) const override {
    constexpr int kMaxRepeats = 5;
    std::string listing = FileServer::fetch_listing(request);
    for (int repeats = 0; repeats < kMaxRepeats; ++repeats) {
      const std::string before = std::exchange(listing, FileServer::fetch_listing(request));
      if (listing == before && (listing.empty() || listing.ends_with('\n'))) return listing;
    }
    throw Failure(ErrorKind::Connection, "the listing keeps changing or breaking off");
  }

  // A server that has no REST can still send the whole file.
  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override {
    Request whole = request;
    const bool can_do_without =
        reply.code == CURLE_FTP_COULDNT_USE_REST && whole.options.erase(CURLOPT_RANGE) > 0;
    return can_do_without ? std::optional(whole) : std::nullopt;
  }

  // Without a body, libcurl only changes to the folder.
  bool is_folder(const std::string& path) const override {
    Request request = listing(path);
    request.options[CURLOPT_NOBODY] = 1L;
    return fetch(request).has_value();
  }
};

// The characters of a data set's qualifiers and of a member's name, besides letters and digits.
constexpr std::string_view kNational = "@#$-";

// A data set has no size in bytes and no version, so it is read once, in order.
class Zos final : public Ftp {
 public:
  Zos(Site site, bool as_text)
      : Ftp(std::move(site)), as_text_(as_text), prefix_(to_upper(url().path)) {
    std::erase(prefix_, '\'');
    if (prefix_.ends_with('.')) prefix_.pop_back();
  }

  std::vector<Object> list(const std::string& pattern) const override {
    if (!has_wildcard(pattern)) return {file_named(pattern)};
    const std::string glob = path_of(pattern);
    std::vector<Object> files;
    for (const std::string& name : names_like(glob)) {
      if (fnmatch(glob.c_str(), name.c_str(), 0) != 0) continue;
      const size_t skipped = prefix_.size() + (name[prefix_.size()] == '.' ? 1 : 0);
      files.push_back({name.substr(skipped), make_stamp(-1, "", -1)});
    }
    if (files.empty())
      throw NoMatch({ErrorKind::FileNotFound, concat("no data set matches ", quote(pattern))},
                    false);
    std::ranges::sort(files, {}, &Object::name);
    return files;
  }

  // The full name of a data set, or of a member if the prefix is that of a library.
  std::string path_of(const std::string& name) const override {
    if (name.empty() || name.starts_with('.') || name.find("..") != std::string::npos ||
        !is_word(name, concat(kNational, ".()+*?[]!"))) {
      throw Error(ErrorKind::PermissionDenied,
                  "the name is not that of a data set beneath the server's directory")
          .with_hint(
              "Write qualifiers with dots between them, and a member or generation in "
              "parentheses.");
    }
    return concat(prefix_, prefix_.empty() || name.starts_with('(') ? "" : ".", to_upper(name));
  }

  // Only reading a data set shows whether it exists, since NLST takes no relative generation.
  std::optional<Stamp> find_file(const std::string& /*path*/) const override {
    return make_stamp(-1, "", -1);
  }

  Request download(const std::string& path, const Stamp& /*stamp*/,
                   ByteRange /*range*/) const override {
    Request request = request_for('/' + percent_encoded(concat('\'', path, '\'')));
    request.options[CURLOPT_IGNORE_CONTENT_LENGTH] = 1L;
    request.options[CURLOPT_TRANSFERTEXT] = long{as_text_};
    // It lasts as long as the connection, which therefore serves no table that lacks it.
    if (site().options.wants_descriptors)
      request.options[CURLOPT_QUOTE] = Request::Lines{"SITE RDW"};
    return request;
  }

 private:
  // The full names that begin as a glob does, and perhaps others.
  std::vector<std::string> names_like(const std::string& glob) const try {
    const std::string start = glob.substr(0, glob.find_first_of("*?["));
    const size_t parenthesis = start.find('(');
    const bool is_of_members = parenthesis != std::string::npos;
    Request request = request_for("/");
    request.options[CURLOPT_CUSTOMREQUEST] = concat("NLST '", start, is_of_members ? "*)'" : "*'");

    std::vector<std::string> names;
    for (const std::string& line : lines_of(fetch_listing(request))) {
      std::string name = to_upper(strip(line));
      std::erase(name, '\'');
      const bool is_bare_member = is_of_members && name.find('(') == std::string::npos;
      names.push_back(is_bare_member ? concat(start.substr(0, parenthesis + 1), name, ')') : name);
    }
    return names;
  } catch (const Failure& failure) {
    throw explained(failure, "list data sets", glob);
  }

  bool as_text_;
  std::string prefix_;
};

}  // namespace

std::optional<std::string> zos_member_name(const std::string& copybook, const std::string& member) {
  constexpr size_t kMaxMemberLength = 8;
  if (member.size() > kMaxMemberLength || !is_word(member, kNational) || member != to_upper(member))
    return std::nullopt;
  const size_t parenthesis = copybook.find('(');
  if (parenthesis == std::string::npos) return member;
  return concat(copybook.substr(0, parenthesis + 1), member, ')');
}

std::unique_ptr<Protocol> make_sftp(Site site) {
  return std::make_unique<Sftp>(std::move(site));
}

std::unique_ptr<Protocol> make_ftp(Site site) {
  return std::make_unique<Ftp>(std::move(site));
}

std::unique_ptr<Protocol> make_zos(Site site, bool as_text) {
  return std::make_unique<Zos>(std::move(site), as_text);
}

}  // namespace cobol_fdw::storage::remote
