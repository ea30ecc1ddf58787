#include "cobol_fdw/table/loaded_copybook.hpp"

#include <algorithm>
#include <filesystem>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/storage/local_files.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::table {
namespace {

namespace fs = std::filesystem;

std::optional<copybook::SourceText> read_remote_member(const TableOptions& options,
                                                       const std::string& member) try {
  const std::optional<std::string> name = storage::remote::member_name(options.input, member);
  if (!name) return std::nullopt;
  return copybook::SourceText{*name, storage::remote::read_copybook(options, *name)};
} catch (const storage::NoMatch&) {
  return std::nullopt;
}

// The members of a copybook lie beside it. They are confined to the server's directory or, if the
// copybook's own path is absolute, to its folder.
std::optional<copybook::SourceText> read_member(const TableOptions& options,
                                                const fs::path& member) {
  const InputOptions& input = options.input;
  if (member.is_absolute()) {
    throw Error(ErrorKind::PermissionDenied,
                concat("COPY cannot name the absolute path ", quote(member.string())))
        .with_hint("Put the member in the copybook's directory.");
  }
  if (is_remote(input)) return read_remote_member(options, member);
  const fs::path folder = fs::path(input.copybook.value_or("")).parent_path();
  const std::string name = (folder / member).string();
  std::optional<std::string> bytes =
      folder.is_absolute() ? storage::read_copybook_file(folder.string(), member.string())
                           : storage::read_copybook_file(input.directory, name);
  if (!bytes) return std::nullopt;
  return copybook::SourceText{name, std::move(*bytes)};
}

// A missing copybook must not pass for a pattern that matches no data.
copybook::SourceText read_remote_copybook(const TableOptions& options,
                                          const std::string& name) try {
  return {name, storage::remote::read_copybook(options, name)};
} catch (const storage::NoMatch& error) {
  throw Error(ErrorKind::FileNotFound, concat("copybook ", quote(name), " does not exist"))
      .with_detail(error.detail);
}

copybook::SourceText read_main_text(const TableOptions& options) {
  const InputOptions& input = options.input;
  if (input.copybook_text) return {"", *input.copybook_text, true};
  if (is_remote(input)) return read_remote_copybook(options, *input.copybook);
  std::optional<std::string> bytes = storage::read_copybook_file(input.directory, *input.copybook);
  if (!bytes && storage::examine(input.directory, *input.copybook)) {
    throw Error(ErrorKind::NotARegularFile,
                concat("copybook ", quote(*input.copybook), " is a directory"))
        .with_hint("Name the member in it that describes the records.");
  }
  if (!bytes) {
    throw Error(ErrorKind::FileNotFound,
                concat("copybook ", quote(*input.copybook), " does not exist"));
  }
  return {*input.copybook, std::move(*bytes)};
}

copybook::MemberReader member_reader(const TableOptions& options) {
  if (!options.input.copybook && !options.input.directory) return nullptr;
  return [&options](const std::string& path) { return read_member(options, path); };
}

// A member that cannot be read now may no longer be needed, so its error is left to the parser.
bool still_reads(const copybook::MemberReader& reader, const std::string& path,
                 const std::optional<copybook::SourceText>& member) try {
  return reader && reader(path) == member;
} catch (const Error&) {
  return false;
}

size_t memory_of(const layout::Item& item) {
  const copybook::Entry& entry = *item.entry;
  size_t bytes = sizeof(item) + sizeof(entry) + entry.name.size() + 2 * item.field.symbols.size() +
                 entry.values.capacity() * sizeof(copybook::ValueRange);
  for (const copybook::ValueRange& range : entry.values) {
    bytes += range.low.text.size() + (range.high ? range.high->text.size() : 0);
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const LoadedCopybook> LoadedCopybook::load(const TableOptions& options) {
  static std::weak_ptr<const LoadedCopybook> last;
  copybook::SourceText text = read_main_text(options);
  std::shared_ptr<const LoadedCopybook> loaded = last.lock();
  if (loaded == nullptr || !loaded->is_same(text, options)) {
    last = loaded = std::make_shared<const LoadedCopybook>(std::move(text), options);
  }
  return loaded;
}

LoadedCopybook::LoadedCopybook(copybook::SourceText text, const TableOptions& options)
    : text_(std::move(text)),
      options_(options.copybook),
      layout_(copybook::parse_copybook(text_, options_, recording(member_reader(options))),
              options.layout) {}

copybook::MemberReader LoadedCopybook::recording(const copybook::MemberReader& reader) {
  if (!reader) return nullptr;
  return [this, reader](const std::string& path) {
    if (!members_.contains(path)) members_.emplace(path, reader(path));
    return members_.at(path);
  };
}

// The members are read on this table's behalf, so it is held to its own confinement.
bool LoadedCopybook::is_same(const copybook::SourceText& text, const TableOptions& options) const {
  const copybook::MemberReader reader = member_reader(options);
  return text == text_ && options.copybook == options_ && options.layout == layout_.options() &&
         std::all_of(members_.begin(), members_.end(), [&](const auto& member) {
           return still_reads(reader, member.first, member.second);
         });
}

bool LoadedCopybook::is_current(const TableOptions& options) const {
  return is_same(read_main_text(options), options);
}

size_t LoadedCopybook::memory() const {
  size_t bytes = text_.bytes.size() + options_.replacing.size();
  for (const layout::Item& item : layout_.items()) bytes += memory_of(item);
  for (const auto& [path, member] : members_) bytes += member ? member->bytes.size() : 0;
  return bytes;
}

size_t LoadedCopybook::fingerprint() const {
  const std::hash<std::string> hash;
  size_t fingerprint = hash(text_.bytes);
  for (const auto& [path, member] : members_) {
    if (member) fingerprint = fingerprint * 31 + hash(member->bytes);
  }
  return fingerprint;
}

}  // namespace cobol_fdw::table
