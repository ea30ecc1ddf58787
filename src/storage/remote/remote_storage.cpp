#include "cobol_fdw/storage/remote/remote_storage.hpp"

#include <filesystem>
#include <map>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/held_error.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/protocol.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Clock = std::chrono::steady_clock;

// A name beneath a directory, as one role sees it. It holds no credentials.
using Key = std::tuple<std::string, RemoteOptions, std::string, bool>;

std::unique_ptr<Protocol> protocol_for(const std::string& directory, const RemoteOptions& options,
                                       bool as_text = false) {
  const Url url = directory_url(directory);
  const Settings mapping =
      hooks.user_mapping != nullptr ? hooks.user_mapping(options.server, options.role) : Settings();
  check_mapping_suits(url, mapping);
  Site site{directory, options, credentials_of(mapping)};
  if (url.scheme == "s3") return make_s3(std::move(site));
  if (url.scheme == "sftp") return make_sftp(std::move(site));
  if (url.scheme.ends_with("webhdfs")) return make_webhdfs(std::move(site));
  if (url.scheme.starts_with("http")) return make_http(std::move(site));
  return options.zos ? make_zos(std::move(site), as_text) : make_ftp(std::move(site));
}

bool is_about_the_site(const Error& error) {
  return error.kind == ErrorKind::LoginRefused || error.kind == ErrorKind::Connection;
}

// Forgets what is kept once another statement has begun.
template <typename Map>
Map& of_this_statement() {
  static Map kept;
  static int64_t statement = 0;
  const int64_t now = hooks.statement != nullptr ? hooks.statement() : 0;
  if (std::exchange(statement, now) != now) kept.clear();
  return kept;
}

// The planner goes on after an error. If it asked again for each partition, it would wait for as
// many timeouts, or try a wrong password until the account was locked.
template <typename Ask>
auto unless_unreachable(const Key& key, Ask ask) {
  std::pair site(std::get<0>(key), std::get<1>(key));
  site.second.wants_descriptors = false;
  auto& failures = of_this_statement<std::map<decltype(site), Error>>();
  if (const auto found = failures.find(site); found != failures.end()) {
    throw Error(Preview::is_on() ? found->second : failures.extract(found).mapped());
  }
  try {
    return ask();
  } catch (const Error& error) {
    if (Preview::is_on() && is_about_the_site(error)) failures.emplace(site, error);
    throw;
  }
}

// Asks the remote side, unless a Preview has just done so.
template <typename Ask>
auto unless_previewed(const Key& key, Ask ask) {
  constexpr std::chrono::seconds kMaxAge{1};
  struct Finding {
    decltype(ask()) result;
    HeldError error;
    Clock::time_point time;
  };
  auto& findings = of_this_statement<std::map<Key, Finding>>();
  if (auto kept = findings.extract(key);
      kept && !Preview::is_on() && Clock::now() - kept.mapped().time < kMaxAge) {
    kept.mapped().error.throw_if_held();
    return std::move(kept.mapped().result);
  }
  if (!Preview::is_on()) return unless_unreachable(key, ask);
  Finding finding;
  try {
    finding.result = unless_unreachable(key, ask);
  } catch (const Error& error) {
    if (is_about_the_site(error)) throw;
    finding.error.hold_current();
  }
  finding.time = Clock::now();
  findings.emplace(key, finding);
  finding.error.throw_if_held();
  return std::move(finding.result);
}

// Keeps the text of the copybooks that have a version, up to a limit for all of them.
class CopybookCache {
 public:
  const std::string* find(const Key& key, const Stamp& stamp) const {
    const auto found = copies_.find(key);
    if (found == copies_.end()) return nullptr;
    const auto& [version, text] = found->second;
    return version == version_of(stamp) && text.size() == stamp.size ? &text : nullptr;
  }

  void keep(const Key& key, const Stamp& stamp, const std::string& text) {
    constexpr size_t kEntryBytes = 1024;
    if (version_of(stamp).empty()) return;
    if (bytes_ > kMaxCopybookBytes) *this = {};
    bytes_ += text.size() + kEntryBytes;
    copies_[key] = {std::string(version_of(stamp)), text};
  }

 private:
  std::map<Key, std::pair<std::string, std::string>> copies_;
  size_t bytes_ = 0;
};

std::string fetch_copybook(const Protocol& protocol, const Object& file) {
  constexpr size_t kStepBytes = size_t{64} << 10;
  uint64_t size = 0;
  const std::unique_ptr<ByteSource> source = open_file(protocol, file, size);
  source->expect(kUnknownEnd, true);
  std::string text;
  while (text.size() == size) {
    if (std::max(size, file.stamp.size) > kMaxCopybookBytes) {
      throw Error(ErrorKind::LimitExceeded, concat("copybook ", quote(file.name), " is too large"))
          .with_detail(concat("The limit is ", kMaxCopybookBytes >> 20, " MiB."));
    }
    text.resize(size + kStepBytes);
    source->read(size, {reinterpret_cast<uint8_t*>(&text[size]), kStepBytes});
  }
  return text.substr(0, size);
}

class RemoteStorage final : public Storage {
 public:
  RemoteStorage(std::string directory, RemoteOptions options)
      : directory_(std::move(directory)), options_(std::move(options)) {}

  Abilities abilities() const override {
    return {.can_seek = true,
            .can_reread = true,
            .serves_workers = true,
            .lists_cheaply = true,
            .read_bytes = size_t{256} << 10,
            .is_distant = true};
  }

  std::vector<Object> list(const std::string& pattern) const override {
    return unless_previewed({directory_, options_, pattern, false},
                            [&] { return protocol().list(pattern); });
  }

  std::unique_ptr<ByteSource> open(const Object& file, uint64_t& bytes_read) const override {
    return open_file(protocol(), file, bytes_read);
  }

 private:
  // The credentials are looked up only for a storage that is used.
  const Protocol& protocol() const {
    if (!protocol_) protocol_ = protocol_for(directory_, options_);
    return *protocol_;
  }

  std::string directory_;
  RemoteOptions options_;
  mutable std::unique_ptr<Protocol> protocol_;
};

}  // namespace

std::unique_ptr<Storage> make_storage(const InputOptions& options) {
  return std::make_unique<RemoteStorage>(options.directory.value(), options.remote);
}

std::string read_copybook(const TableOptions& options, const std::string& name) {
  const std::string& directory = options.input.directory.value();
  RemoteOptions remote = options.input.remote;
  remote.wants_descriptors = false;
  const bool as_text = remote.zos && !is_ebcdic(options.copybook.encoding);
  const Key key{directory, remote, name, as_text};
  return unless_previewed(key, [&] {
    static CopybookCache cache;
    const std::unique_ptr<Protocol> protocol = protocol_for(directory, remote, as_text);
    const Object file = protocol->file_named(name);
    if (const std::string* kept = cache.find(key, file.stamp)) return *kept;
    std::string text = fetch_copybook(*protocol, file);
    cache.keep(key, file.stamp, text);
    return text;
  });
}

void UnprovenReads::note(const std::string& directory, const RemoteOptions& options,
                         const Object& file) noexcept try {
  if (current() != nullptr) current()->reads_.push_back({directory, options, file});
} catch (const std::bad_alloc&) {
  current()->is_out_of_memory_ = true;
}

void UnprovenReads::prove() const {
  if (is_out_of_memory_) throw std::bad_alloc();
  for (const auto& [directory, options, file] : reads_) {
    const Object now = protocol_for(directory, options)->file_named(file.name);
    if (!is_same_version(now.stamp, file.stamp))
      throw changed_while_read(concat("file ", quote(file.name)));
  }
}

std::optional<std::string> member_name(const InputOptions& options, const std::string& member) {
  const std::string copybook = options.copybook.value_or("");
  if (options.remote.zos) return zos_member_name(copybook, member);
  return std::filesystem::path(copybook).parent_path() / member;
}

}  // namespace cobol_fdw::storage::remote
