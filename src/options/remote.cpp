#include "cobol_fdw/options/remote.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw {
namespace {

struct Scheme {
  std::string_view name;
  std::string_view server_options;
  std::string_view mapping_options;
};

constexpr Scheme kSchemes[] = {
    {"s3", "endpoint, region, ca_file, timeout", "access_key_id, secret_access_key, session_token"},
    {"sftp", "host_key, timeout", "user, password, private_key"},
    {"ftps", "ca_file, zos, timeout", "user, password"},
    {"ftp", "ca_file, zos, timeout", "user, password"},
    {"webhdfs", "ca_file, timeout", "user, token"},
    {"swebhdfs", "ca_file, timeout", "user, token"},
    {"https", "ca_file, timeout", "user, password, token"},
    {"http", "ca_file, timeout", "user, password, token"},
};

const Scheme* find_scheme(std::string_view name) {
  const Scheme* scheme = std::ranges::find(kSchemes, name, &Scheme::name);
  return scheme != std::end(kSchemes) ? scheme : nullptr;
}

bool lists(std::string_view list, const std::string& name) {
  return std::ranges::count(split_list(list), name) > 0;
}

Error invalid_url(std::string_view option, std::string hint) {
  return Error(ErrorKind::OptionValue, concat("invalid URL for option ", quote(option)))
      .with_hint(std::move(hint));
}

bool is_port(std::string_view text) {
  uint16_t port = 0;
  const auto result = std::from_chars(text.begin(), text.end(), port);
  return result.ptr == text.end() && port > 0;
}

bool is_host(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) {
    return text.size() > 2 && is_word(text.substr(1, text.size() - 2), ":.");
  }
  return !text.empty() && is_word(text, "-._");
}

// libcurl's parser would not serve: it drops the dot segments that have to be refused, and takes a
// bucket whose name is a number for an IP address.
Url parse_url(std::string_view text, std::string_view option) {
  const auto refuse_if = [&](bool is_wrong, const char* hint) {
    if (is_wrong) throw invalid_url(option, hint);
  };
  refuse_if(!is_url(text), "Write it as scheme://host/path.");
  Url url;
  url.scheme = to_lower(text.substr(0, text.find(':')));
  text.remove_prefix(url.scheme.size() + 3);
  std::string_view authority = text.substr(0, text.find('/'));
  const std::string_view path = text.substr(std::min(text.size(), authority.size() + 1));

  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    refuse_if(authority.find(':') < at, "A password belongs in a user mapping.");
    url.user = percent_decoded(authority.substr(0, at));
    authority.remove_prefix(at + 1);
  }
  refuse_if(text.find_first_of("?#") != std::string_view::npos,
            "It cannot have a query or a fragment. In a path, write %3F for ? and %23 for #.");
  if (const size_t colon = authority.find_last_of(":]");
      colon != std::string_view::npos && authority[colon] == ':') {
    url.port = authority.substr(colon + 1);
    refuse_if(!is_port(url.port), "A port is a number from 1 to 65535.");
    authority = authority.substr(0, colon);
  }
  refuse_if(!is_host(authority), "It needs the name or address of a host, or a bucket.");
  url.host = authority;

  url.path = percent_decoded(path);
  while (url.path.ends_with('/')) url.path.pop_back();
  refuse_if(has_control_character(url.path + url.user), "It cannot hold a control character.");
  const std::string steps = concat('/', url.path, '/');
  refuse_if(steps.find("/../") != std::string::npos || steps.find("/./") != std::string::npos,
            R"(Its path cannot have "." or ".." in it.)");
  return url;
}

}  // namespace

bool is_url(std::string_view text) {
  const size_t end = text.find("://");
  return end != std::string_view::npos && end > 0 && is_word(text.substr(0, end), "+-.");
}

Url directory_url(const std::string& text) {
  if (find_scheme(to_lower(text.substr(0, text.find(':')))) == nullptr) {
    std::vector<std::string> names;
    for (const Scheme& scheme : kSchemes) names.emplace_back(scheme.name);
    throw invalid_url("directory", concat("Its scheme must be one of ", join(names, ", "), "."));
  }
  Url url = parse_url(text, "directory");
  if (url.scheme == "s3" && !(url.port.empty() && url.user.empty())) {
    throw invalid_url("directory", "Write s3://bucket/prefix, and put a host in \"endpoint\".");
  }
  return url;
}

Url endpoint_url(const std::string& text) {
  Url url = parse_url(text, "endpoint");
  if ((url.scheme != "http" && url.scheme != "https") || !url.user.empty()) {
    throw invalid_url("endpoint", "Write it as https://host or http://host.");
  }
  return url;
}

// A key is its type and the word after that. The host before it, as ssh-keyscan prints one, and
// the comment after it are passed over.
std::vector<std::string> host_keys_in(std::string_view text) {
  std::string list(text);
  std::ranges::replace_if(
      list, [](unsigned char c) { return std::isspace(c) != 0; }, ',');
  std::vector<std::string> words = split_list(list);
  std::erase(words, "");
  std::vector<std::string> keys;
  for (const std::string_view type : {"ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384",
                                      "ecdsa-sha2-nistp521", "ssh-rsa"}) {
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == type && words[i].starts_with("AAAA") && is_word(words[i], "+/=")) {
        keys.push_back(concat(type, ' ', words[i]));
      }
    }
  }
  return keys;
}

void check_remote_settings(const InputOptions& input, const Settings& server) {
  const Scheme* own =
      is_remote(input) ? find_scheme(directory_url(*input.directory).scheme) : nullptr;
  for (const Setting& setting : server) {
    std::vector<std::string> users;
    for (const Scheme& scheme : kSchemes) {
      if (lists(scheme.server_options, setting.name)) users.emplace_back(scheme.name);
    }
    if (users.empty() || (own != nullptr && lists(own->server_options, setting.name))) continue;
    throw Error(ErrorKind::OptionValue,
                concat("option ", quote(setting.name), " does not suit the server's directory"))
        .with_hint(concat("It is for a URL with the scheme ", join(users, ", "), "."));
  }
  if (own != nullptr && own->name == "sftp" && !input.remote.host_key) {
    throw Error(ErrorKind::OptionValue, R"(option "host_key" is required for an sftp directory)")
        .with_hint("Give the host's public keys, as ssh-keyscan prints them.");
  }
}

void check_mapping_suits(const Url& directory, const Settings& mapping) {
  const std::string_view options = find_scheme(directory.scheme)->mapping_options;
  for (const Setting& setting : mapping) {
    if (lists(options, setting.name)) continue;
    throw Error(ErrorKind::OptionValue,
                concat("option ", quote(setting.name), " of the user mapping does not suit ",
                       directory.scheme))
        .with_hint(concat("Its options are: ", options, "."));
  }
}

}  // namespace cobol_fdw
