#include "case.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::fuzz {
namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace

Case::Case(std::string_view input) : parts_(split(input, "\n%%\n")) {
  for (const std::string_view line : split(parts_.front(), "\n")) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    settings_.push_back({sql_text(line.substr(0, equals)), sql_text(line.substr(equals + 1))});
  }
}

std::string_view Case::part(size_t index) const {
  return index + 1 < parts_.size() ? parts_[index + 1] : "";
}

std::string Case::take(std::string_view name) {
  std::string value;
  std::erase_if(settings_, [&](const Setting& setting) {
    if (setting.name == name) value = setting.value;
    return setting.name == name;
  });
  return value;
}

size_t Case::take_number(std::string_view name) {
  const std::string digits = take(name);
  size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::vector<Settings> Case::take_sections(std::string_view first_name) {
  std::vector<Settings> sections;
  Settings before;
  for (const Setting& setting : settings_) {
    if (setting.name == first_name) sections.emplace_back();
    (sections.empty() ? before : sections.back()).push_back(setting);
  }
  settings_ = before;
  return sections;
}

TableOptions Case::options(std::string_view copybook) const {
  // A mutation rarely makes an option's name, and refusing the others would end most runs here.
  static const std::vector<std::string> names = option_names(Scope::Table);
  Settings settings = settings_;
  std::erase_if(settings, [](const Setting& setting) {
    return std::count(names.begin(), names.end(), setting.name) == 0;
  });
  settings.push_back({"copybook_text", sql_text(copybook)});
  check_settings(Scope::Table, settings);
  table::check_syntax(settings);

  TableOptions options = table_options({}, settings);
  options.input = {.copybook_text = options.input.copybook_text,
                   .compression = options.input.compression,
                   .slice = options.input.slice};
  return options;
}

void require(bool is_kept, std::string_view promise) {
  if (is_kept) return;
  std::cerr << "Broken promise: " << promise << '\n';
  std::abort();
}

void check_error(const Error& error) {
  require(!error.message.empty(), "an error has a message");
}

std::string sql_text(std::string_view bytes) {
  std::string text(bytes);
  std::replace(text.begin(), text.end(), '\0', ' ');
  return text;
}

std::string repeated(std::string_view bytes, size_t size) {
  std::string copies(bytes);
  while (!bytes.empty() && copies.size() + bytes.size() <= size) copies += bytes;
  return copies;
}

}  // namespace cobol_fdw::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cobol_fdw;
  fuzz::succeeds([&] { fuzz::run(fuzz::Case(as_text({data, size}))); });
  return 0;
}
