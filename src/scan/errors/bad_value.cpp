#include "cobol_fdw/scan/errors/bad_value.hpp"

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {

std::string BadValue::message() const {
  return field.empty() ? why.problem : concat(why.problem, " in field ", quote(field));
}

std::string BadValue::full_message() const {
  return why.reason.empty() ? why.problem : concat(why.problem, ": ", why.reason);
}

std::string BadValue::context() const {
  return concat("record ", record_number, " at offset ", record_offset,
                file.empty() ? " of the input" : concat(" of file ", quote(file)));
}

ValueError::ValueError(const BadValue& value, std::optional<size_t> column_read)
    : Error(value.why.kind, value.message()),
      column(value.is_indirect ? std::nullopt : column_read),
      file(value.file),
      record_number(value.record_number) {
  if (!value.field.empty())
    detail = concat("The field is at offset ", value.position, " of its record.");
  if (!value.bytes.empty()) {
    const std::string characters = decode::spelling_of(value.bytes, std::string(value.encoding));
    const bool spells = characters.find_first_not_of('.') != std::string::npos;
    evidence =
        concat(value.field.empty() ? "The record's" : "Its", " bytes are ",
               hex_excerpt(value.bytes), spells ? concat(", which spell ", quote(characters)) : "",
               ".", value.why.reason.empty() ? "" : " ");
  }
  evidence += value.why.reason;
  hint = value.why.hint;
  context = value.context();
}

}  // namespace cobol_fdw::scan
