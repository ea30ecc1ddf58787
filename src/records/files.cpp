#include "cobol_fdw/records/files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/confinement.hpp"
#include "cobol_fdw/records/source.hpp"

namespace cobol_fdw::records {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

// What WinSCP, browsers and Hadoop add to the name of a file until all of it has arrived.
constexpr std::string_view kArrivingEndings[] = {".filepart", ".partial", "._COPYING_"};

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

std::vector<fs::path> matches_in(const Directory& directory, const fs::path& folder,
                                 const std::string& pattern) {
  const std::string path = folder.empty() ? "." : folder;
  const auto status = examine(directory, path);
  if (!status || !S_ISDIR(status->st_mode)) return {};
  std::vector<fs::path> found;
  for (const std::string& name : folder_entries(directory, path)) {
    if (matches(pattern, name)) found.push_back(folder / name);
  }
  return found;
}

std::vector<fs::path> expand(const Directory& directory, const fs::path& pattern) {
  std::vector<fs::path> paths(1);
  for (const fs::path& step : pattern) {
    std::vector<fs::path> longer;
    for (const fs::path& path : paths) {
      check_interrupts();
      if (has_wildcard(step)) {
        const auto found = matches_in(directory, path, step);
        longer.insert(longer.end(), found.begin(), found.end());
      } else if (examine(directory, path / step)) {
        longer.push_back(path / step);
      }
    }
    paths = std::move(longer);
  }
  return paths;
}

std::vector<DataFile> regular_files(const Directory& directory,
                                    const std::vector<fs::path>& paths) {
  std::vector<DataFile> files;
  for (const fs::path& path : paths) {
    check_interrupts();
    const auto status = examine(directory, path);
    if (!status) throw system_failure(ENOENT, "open file", path.native());
    if (S_ISREG(status->st_mode)) files.push_back({path, stamp_of(*status)});
  }
  std::sort(files.begin(), files.end(),
            [](const DataFile& a, const DataFile& b) { return a.name < b.name; });
  return files;
}

}  // namespace

std::vector<DataFile> list_files(const Directory& directory, const std::string& pattern) {
  // A name that exists is taken as it is, even if it looks like a glob.
  const auto status = examine(directory, pattern);
  if (status && S_ISREG(status->st_mode)) return {{pattern, stamp_of(*status)}};
  if (status && !S_ISDIR(status->st_mode)) throw not_a_regular_file(pattern);
  if (pattern.empty() || (!status && !has_wildcard(pattern))) {
    throw system_failure(ENOENT, "open file", pattern);
  }

  auto files = regular_files(
      directory, status ? matches_in(directory, pattern, "*") : expand(directory, pattern));
  if (files.empty()) {
    throw Error(
        ErrorKind::FileNotFound,
        concat(status ? "no data file is in directory " : "no file matches ", quote(pattern)))
        .with_detail(
            "Subdirectories, names that begin with \".\" or \"_\", and files that are still "
            "arriving are passed over.");
  }
  return files;
}

std::optional<std::string> listed_name(const std::string& pattern, const std::string& name) {
  if (pattern.empty() || name == pattern) return std::nullopt;
  const fs::path glob(pattern);
  const auto wildcard = std::find_if(glob.begin(), glob.end(),
                                     [](const fs::path& step) { return has_wildcard(step); });
  const fs::path path(name);
  auto step = path.end();
  auto matched = std::max<ptrdiff_t>(std::distance(wildcard, glob.end()), 1);
  for (; matched > 0 && step != path.begin(); --matched) --step;
  fs::path listed;
  for (; step != path.end(); ++step) listed /= *step;
  return listed;
}

std::optional<std::string> read_copybook_file(const Directory& directory, const std::string& path) {
  const auto status = examine(directory, path);
  if (!status || S_ISDIR(status->st_mode)) return std::nullopt;
  const DataFile file{path, stamp_of(*status)};
  if (file.stamp.size > kMaxCopybookBytes) {
    throw Error(ErrorKind::LimitExceeded, concat("copybook ", quote(path), " is too large"))
        .with_detail(concat("It has ", count_of(file.stamp.size, "byte"), ", and the limit is ",
                            kMaxCopybookBytes >> 20, " MiB."));
  }
  uint64_t bytes_read = 0;
  return read_up_to(*open_file(directory, file, bytes_read), file.stamp.size);
}

}  // namespace cobol_fdw::records
