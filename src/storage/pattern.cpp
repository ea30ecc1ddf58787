#include "cobol_fdw/storage/pattern.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/confinement.hpp"

namespace cobol_fdw::storage {
namespace {

namespace fs = std::filesystem;

// What WinSCP, browsers and Hadoop add to the name of a file until all of it has arrived.
constexpr std::string_view kArrivingEndings[] = {".filepart", ".partial", "._COPYING_"};

// A path that a glob has led to so far.
struct Match {
  fs::path path;
  std::optional<Node> node = {};  // if that is known
};

void add_matches(const FileTree& tree, const fs::path& folder, const std::string& pattern,
                 std::vector<Match>& found) {
  const std::string prefix = pattern.substr(0, pattern.find_first_of("*?[\\"));
  for (FolderItem& item : tree.items_in(folder.empty() ? "." : folder, prefix)) {
    check_interrupts();
    if (!matches(pattern, item.name)) continue;
    const fs::path path = folder / item.name;
    // A name that was listed may stand for data, which must not go missing unseen.
    if (!item.node) item.node = tree.examine(path);
    if (!item.node) throw system_failure(ENOENT, "open file", path.native());
    found.push_back({path, item.node});
  }
}

std::vector<Match> expand(const FileTree& tree, const fs::path& pattern) {
  std::vector<Match> found(1);
  for (const fs::path& step : pattern) {
    std::vector<Match> longer;
    for (const Match& match : found) {
      if (match.node && match.node->kind != Node::Kind::Folder) continue;
      if (has_wildcard(step)) {
        add_matches(tree, match.path, step, longer);
      } else {
        longer.push_back({match.path / step});
      }
    }
    found = std::move(longer);
  }
  return found;
}

std::vector<Object> regular_files(const FileTree& tree, const std::vector<Match>& found) {
  std::vector<Object> files;
  for (const Match& match : found) {
    check_interrupts();
    const std::optional<Node> node = match.node ? match.node : tree.examine(match.path);
    if (node && node->kind == Node::Kind::File) files.push_back({match.path, node->stamp});
  }
  std::ranges::sort(files, {}, &Object::name);
  return files;
}

}  // namespace

bool has_wildcard(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

// Hidden files and markers such as _SUCCESS match only a pattern that begins as they do, and
// files that are still arriving only one that ends as they do.
bool matches(const std::string& pattern, const std::string& name) {
  if (name.starts_with('_') && !pattern.starts_with('_')) return false;
  for (const std::string_view ending : kArrivingEndings) {
    if (name.ends_with(ending) && !pattern.ends_with(ending)) return false;
  }
  const int result = fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD);
  // Some C libraries fail on a name that is not valid in the locale's encoding.
  if (result != 0 && result != FNM_NOMATCH) throw system_failure(EILSEQ, "match file name", name);
  return result == 0;
}

std::vector<Object> list_pattern(const FileTree& tree, const std::string& pattern) {
  // A name that exists is taken as it is, even if it looks like a glob.
  const std::optional<Node> node = tree.examine(pattern);
  if (node && node->kind == Node::Kind::File) return {{pattern, node->stamp}};
  if (node && node->kind != Node::Kind::Folder) throw not_a_regular_file(pattern);
  if (pattern.empty() || (!node && !has_wildcard(pattern))) {
    throw NoMatch(system_failure(ENOENT, "open file", pattern), true);
  }

  std::vector<Match> found;
  if (node) {
    add_matches(tree, pattern, "*", found);
  } else {
    found = expand(tree, pattern);
  }
  std::vector<Object> files = regular_files(tree, found);
  if (files.empty()) {
    throw NoMatch(
        Error(ErrorKind::FileNotFound,
              concat(node ? "no data file is in directory " : "no file matches ", quote(pattern)))
            .with_detail(
                "Subdirectories, names that begin with \".\" or \"_\", and files that are still "
                "arriving are passed over."),
        false);
  }
  return files;
}

}  // namespace cobol_fdw::storage
