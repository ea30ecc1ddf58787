#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/storage/storage.hpp"

// What the option `filename` stands for, in any storage that has folders.
namespace cobol_fdw::storage {

// What a path leads to.
struct Node {
  enum class Kind { File, Folder, Other };
  Kind kind = Kind::File;
  Stamp stamp = {};  // of a file
};

struct FolderItem {
  std::string name;
  std::optional<Node> node = {};  // if the listing tells
};

class FileTree {
 public:
  virtual ~FileTree() = default;

  // Gives nothing if there is no such thing.
  virtual std::optional<Node> examine(const std::string& path) const = 0;

  // What a folder holds, in no order, or nothing if the path is no folder. Names that do not begin
  // with the prefix may be left out.
  virtual std::vector<FolderItem> items_in(const std::string& folder,
                                           const std::string& prefix) const = 0;
};

bool has_wildcard(const std::string& text);

// Whether one step of a glob takes a name.
bool matches(const std::string& pattern, const std::string& name);

// The files that a name, a directory or a glob stands for, as Storage::list gives them.
std::vector<Object> list_pattern(const FileTree& tree, const std::string& pattern);

}  // namespace cobol_fdw::storage
