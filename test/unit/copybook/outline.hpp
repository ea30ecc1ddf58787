#pragma once

#include <map>
#include <string>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/copybook.hpp"

// Trees and errors as short texts, so that a test's expectation fits on a line.
namespace cobol_fdw::copybook {

using Members = std::map<std::string, std::string>;

// Names, with =picture, *occurrences, [values] and {children}: "R{A=X B=9*3 C=X{YES[Y]}}".
inline std::string outline(const std::vector<Entry>& entries) {
  std::vector<std::string> parts;
  for (const Entry& entry : entries) {
    std::string& part = parts.emplace_back(entry.name.empty() ? "_" : entry.name);
    if (entry.picture) part += "=" + entry.picture->text;
    if (entry.usage == Usage::Packed) part += "/packed";
    if (entry.occurs) part += concat('*', entry.occurs->max);
    for (const ValueRange& range : entry.values) {
      part += concat('[', range.low.text, range.high ? ".." + range.high->text : "", ']');
    }
    if (!entry.children.empty()) part += concat('{', outline(entry.children), '}');
  }
  return join(parts, " ");
}

inline std::vector<Entry> parse(const std::string& bytes, const CopybookOptions& options = {},
                                const Members& members = {}) {
  return parse_copybook({"", bytes}, options,
                        [&](const std::string& path) -> std::optional<SourceText> {
                          const auto found = members.find(path);
                          if (found == members.end()) return std::nullopt;
                          return SourceText{path, found->second};
                        });
}

// What an action throws: "error: message; detail; hint; context", or "limit: ..." or "option: ...".
template <typename Action>
std::string outcome(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    const char* kind = error.kind == ErrorKind::LimitExceeded ? "limit"
                       : error.kind == ErrorKind::OptionValue ? "option"
                                                              : "error";
    return concat(kind, ": ", join({error.message, error.detail, error.hint, error.context}, "; "));
  }
}

inline std::string read(const std::string& bytes, const CopybookOptions& options = {},
                        const Members& members = {}) {
  return outcome([&] { return outline(parse(bytes, options, members)); });
}

inline std::string times(size_t count, std::string_view text) {
  std::string out;
  while (count-- > 0) out += text;
  return out;
}

// Whether a text has each of some parts.
template <typename... Parts>
bool has(const std::string& text, Parts... parts) {
  return ((text.find(parts) != std::string::npos) && ...);
}

#define EXPECT_HAS(text, ...)                        \
  do {                                               \
    const std::string actual = (text);               \
    EXPECT_TRUE(has(actual, __VA_ARGS__)) << actual; \
  } while (false)

}  // namespace cobol_fdw::copybook
