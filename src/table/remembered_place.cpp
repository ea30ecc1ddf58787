#include "cobol_fdw/table/remembered_place.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/table/columns.hpp"

namespace cobol_fdw::table {
namespace {

using layout::Address;
using layout::Field;
using layout::Item;
using layout::kind_name;
using layout::Role;

// The options that can give a column another field, or move that field, in an unchanged copybook.
constexpr std::string_view kMovingOptions[] = {
    "directory",       "copybook",      "copybook_text", "copybook_format", "copybook_encoding",
    "replacing",       "decimal_point", "dialect",       "binary_size",     "nsymbol",
    "null_indicators", "odo",           "unnest"};

constexpr std::string_view kSeparator = "; ";
constexpr std::string_view kInnerSeparator = " | ";

uint32_t add_to_digest(uint32_t digest, std::string_view name, std::string_view value) {
  const std::string text = concat(name, '=', value, '\n');
  return crc32_z(digest, as_bytes(text).data(), text.size());
}

const Setting* find_setting(const Settings& settings, std::string_view name) {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  return found != settings.end() ? &*found : nullptr;
}

// One spelling for all the pictures that mean the same number, such as S999V99 and S9(3)V9(2).
std::string numeric_picture(const Field& field) {
  const auto run = [](char symbol, int count) {
    return count > 0 ? concat(symbol, '(', count, ')') : "";
  };
  const int decimals = std::clamp(field.scale, 0, field.digits);
  return concat(field.is_signed ? "S" : "", run('9', field.digits - decimals),
                run('P', -field.scale), field.scale > 0 ? "V" : "",
                run('P', field.scale - field.digits), run('9', decimals));
}

std::string what_is(const Item& item) {
  if (item.role == Role::Condition) return what_is(*item.parent);
  const Field& field = item.field;
  std::string what(item.role == Role::Elementary ? usage_name(item) : kind_name(field));
  if (!field.symbols.empty()) {
    what += concat(' ', field.symbols);
  } else if (field.digits > 0) {
    what += concat(' ', numeric_picture(field));
  }
  if (field.sign_leading) what += " LEADING";
  if (field.sign_separate) what += " SEPARATE";
  return what;
}

std::string where_is(const Address& address) {
  std::string where = concat("offset ", offset_of(address), ", length ", address.item->field.size);
  const Item* before = address.item->slides_with;
  while (before != nullptr && !before->has_depending_on()) before = before->slides_with;
  if (before != nullptr) where += ", sliding";
  const std::vector<const Item*> tables = occurs_items_of(*address.item);
  for (size_t level = 0; level < tables.size(); ++level) {
    if (level >= address.row_levels && level < address.bound_levels()) continue;
    where += concat(", ", tables[level]->occurs, " times every ", tables[level]->field.size);
  }
  return where;
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return parts;
}

// Each trait outweighs all those after it: the groups around a field, its picture, its offset.
int likeness(const Address& address, const RememberedPlace& old) {
  const auto offset_and_rest = [](std::string_view where) {
    const size_t comma = std::min(where.find(','), where.size());
    return std::pair(where.substr(0, comma), where.substr(comma));
  };
  const std::string where = where_is(address);
  const auto [offset, size] = offset_and_rest(where);
  const auto [old_offset, old_size] = offset_and_rest(old.where);
  const bool is_alike = what_is(*address.item) == old.what && size == old_size;
  return 4 * int{path_of(*address.item) == old.path} + 2 * int{is_alike} +
         int{offset == old_offset};
}

}  // namespace

std::string to_string(const RememberedPlace& place) {
  return join({place.where, place.what, place.type, place.options, place.path}, kSeparator);
}

RememberedPlace parse_place(std::string_view text) {
  const std::vector<std::string> parts = split(text, kSeparator);
  if (parts.size() == 5) return {parts[0], parts[1], parts[2], parts[3], parts[4]};
  throw Error(ErrorKind::OptionValue, concat("invalid value for option \"place\": ", quote(text)))
      .with_hint("Leave this option to the function cobol_refresh.");
}

std::string to_string(const std::vector<OmittedField>& fields) {
  std::vector<std::string> entries;
  entries.reserve(fields.size());
  for (const auto& [field, place] : fields) {
    entries.push_back(place ? join({field, place->where, place->what, place->path}, kInnerSeparator)
                            : field);
  }
  return join(entries, kSeparator);
}

std::vector<OmittedField> parse_omitted_fields(std::string_view text) {
  std::vector<OmittedField> fields;
  for (const std::string& entry : split(text, ";")) {
    const std::vector<std::string> parts = split(strip(entry), kInnerSeparator);
    if (parts.front().empty()) continue;
    fields.push_back({parts.front()});
    if (parts.size() == 4) fields.back().place = {parts[1], parts[2], "", "", parts[3]};
  }
  return fields;
}

std::vector<Address> likeliest_namesakes(const layout::Layout& layout, const Address& row,
                                         const std::string& field, const RememberedPlace& old,
                                         const std::function<bool(const Address&)>& is_free) {
  copybook::Reference reference = copybook::parse_reference(field, "field");
  const std::vector<const Item*> named = layout.matches(reference);
  reference.name = reference.name.substr(0, reference.name.rfind('#'));

  std::vector<Address> best;
  int best_merit = 1;
  for (const Item* item : layout.matches(reference)) {
    check_interrupts();
    Address address;
    try {
      address = address_of(*item, reference.subscripts, row);
    } catch (const Error&) {
      continue;
    }
    if (!is_free(address)) continue;
    const bool is_named = named.size() == 1 && named.front() == item;
    const int merit = 2 * likeness(address, old) + int{is_named};
    if (merit > best_merit) best.clear();
    if (merit >= best_merit) best.push_back(address);
    best_merit = std::max(merit, best_merit);
  }
  return best;
}

PlaceMaker::PlaceMaker(const Settings& server, const Settings& table) : table_digest_(0) {
  for (const std::string_view name : kMovingOptions) {
    const Setting* setting = find_setting(table, name);
    if (setting == nullptr) setting = find_setting(server, name);
    if (setting != nullptr) table_digest_ = add_to_digest(table_digest_, name, setting->value);
  }
}

std::string PlaceMaker::digest(const std::optional<std::string>& field_option) const {
  const uint32_t digest = add_to_digest(table_digest_, "field", field_option.value_or(""));
  std::array<uint8_t, sizeof(digest)> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = digest >> (8 * i);
  return to_hex(bytes);
}

RememberedPlace PlaceMaker::place_of(const Address& address,
                                     const std::optional<std::string>& field_option,
                                     FloatFormat float_format) const {
  const Item& item = *address.item;
  const bool is_numbered =
      field_option && field_option->starts_with(concat(item.name(), '#')) && !item.is_filler();
  return {where_is(address),    what_is(item), generated_type(address, float_format),
          digest(field_option), path_of(item), is_numbered};
}

}  // namespace cobol_fdw::table
