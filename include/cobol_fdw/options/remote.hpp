#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/options/catalog.hpp"

// The options of a server whose directory is a URL, and those of its user mappings.
namespace cobol_fdw {

struct Url {
  std::string scheme;  // in lower case
  std::string user;
  std::string host;  // an IPv6 address keeps its brackets
  std::string port;  // empty if the URL has none
  std::string path;  // percent-decoded, and without its first slash or any at its end

  std::string authority() const { return port.empty() ? host : host + ':' + port; }
};

// Whether the text begins with a scheme, known or not, and "://".
bool is_url(std::string_view text);
inline bool is_remote(const InputOptions& input) {
  return input.directory && is_url(*input.directory);
}

// These two throw for a URL that the option may not have. No error quotes it.
Url directory_url(const std::string& text);
Url endpoint_url(const std::string& text);

// The keys in the option host_key, each as "type base64", with the most modern types first.
std::vector<std::string> host_keys_in(std::string_view text);

// Throws where a server's settings do not suit the scheme of its directory.
void check_remote_settings(const InputOptions& input, const Settings& server);

// The options of a user mapping. One that is not set is empty.
struct Credentials {
  std::string user;
  std::string password;
  std::string private_key;
  std::string token;
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;

  bool operator==(const Credentials&) const = default;
};

Credentials credentials_of(const Settings& mapping);

// Throws for an option of a user mapping that the scheme has no use for.
void check_mapping_suits(const Url& directory, const Settings& mapping);

}  // namespace cobol_fdw
