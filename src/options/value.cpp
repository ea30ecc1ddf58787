#include "cobol_fdw/options/value.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw {
namespace {

std::optional<int64_t> parse_integer(std::string_view text, int64_t least, int64_t most) {
  text = strip(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end || number < least || number > most) return {};
  return number;
}

}  // namespace

const std::string& OptionValue::text() const {
  if (strip(setting_.value).empty()) throw invalid("The value must not be empty.");
  return setting_.value;
}

const std::string& OptionValue::encoding() const {
  try {
    open_converter(text());
  } catch (const Error& error) {
    throw invalid(error.hint);
  }
  return setting_.value;
}

int64_t OptionValue::integer(int64_t least, int64_t most) const {
  if (const auto number = parse_integer(setting_.value, least, most)) return *number;
  throw invalid(concat("Valid values are whole numbers from ", least, " to ", most, "."));
}

int64_t OptionValue::count(int64_t least) const {
  constexpr int64_t kMost = 999'999'999'999'999'999;
  if (const auto number = parse_integer(setting_.value, least, kMost)) return *number;
  throw invalid(concat("Valid values are whole numbers from ", least, ", of at most 18 digits."));
}

Slice OptionValue::slice() const {
  constexpr int64_t kMaxSlices = 1'000'000;
  const std::string_view text = setting_.value;
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto count = parse_integer(text.substr(slash + 1), 1, kMaxSlices);
    if (const auto number = parse_integer(text.substr(0, slash), 1, count.value_or(0))) {
      return {static_cast<uint32_t>(*number), static_cast<uint32_t>(*count)};
    }
  }
  throw invalid("Write '2/8' for the second of eight shares.");
}

std::vector<std::string> OptionValue::list() const {
  std::vector<std::string> items = split_list(text());
  if (std::find(items.begin(), items.end(), "") != items.end()) {
    throw invalid("The list must not have an empty item.");
  }
  return items;
}

size_t OptionValue::index_in(const std::vector<std::string>& words) const {
  return find(strip(setting_.value), words);
}

std::vector<size_t> OptionValue::indexes_in(const std::vector<std::string>& words) const {
  std::vector<size_t> indexes;
  for (const std::string& item : split_list(setting_.value)) {
    const size_t index = find(item, words);
    if (std::find(indexes.begin(), indexes.end(), index) == indexes.end()) indexes.push_back(index);
  }
  return indexes;
}

Error OptionValue::invalid(std::string hint) const {
  const std::string shown = is_secret_ ? "" : ": " + quote(setting_.value);
  return Error(ErrorKind::OptionValue,
               concat("invalid value for option ", quote(setting_.name), shown))
      .with_hint(std::move(hint));
}

size_t OptionValue::find(std::string_view word, const std::vector<std::string>& words) const {
  const auto found = std::find(words.begin(), words.end(), to_lower(word));
  if (found == words.end()) throw invalid(concat("Valid values are: ", join(words, ", "), "."));
  return found - words.begin();
}

}  // namespace cobol_fdw
