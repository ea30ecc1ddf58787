// The data sets that z/OS serves through FTP.

#include <fnmatch.h>

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/ftp.hpp"

namespace cobol_fdw::storage::remote {
namespace {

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
    // SITE RDW lasts as long as the connection, so only tables that want it share this one.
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

std::unique_ptr<Protocol> make_zos(Site site, bool as_text) {
  return std::make_unique<Zos>(std::move(site), as_text);
}

}  // namespace cobol_fdw::storage::remote
