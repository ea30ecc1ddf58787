// SFTP, with a host key that the options give.

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/file_server.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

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

}  // namespace

std::unique_ptr<Protocol> make_sftp(Site site) {
  return std::make_unique<Sftp>(std::move(site));
}

}  // namespace cobol_fdw::storage::remote
