#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/decode/decoder.hpp"

namespace cobol_fdw::scan {

// Everything that is reported about a bad value. Its spans last as long as their batch is loaded.
struct BadValue {
  decode::Explanation why;
  std::string field;           // with its subscripts; empty where the whole record is at fault
  std::string_view converter;  // the kind of field
  uint32_t position = 0;       // in the record
  Bytes bytes;
  std::string_view encoding;  // in which the bytes are spelt out
  bool is_indirect = false;   // the bytes are another field's, such as a counter's

  std::string_view file;  // empty for a program's output, or a value
  uint64_t record_number = 0;
  uint64_t record_offset = 0;
  Bytes record;

  // Two reports of the same field of a record have one identity. Those without bytes are told apart
  // by their messages.
  using Identity = std::tuple<uint64_t, uint32_t, std::string, std::string>;
  Identity identity() const {
    return {record_number, position, field, bytes.empty() ? message() : ""};
  }

  std::string message() const;
  std::string full_message() const;  // with the reason
  std::string context() const;
};

// A BadValue that stops the query.
class ValueError : public Error {
 public:
  ValueError(const BadValue& value, std::optional<size_t> column_read);

  std::optional<size_t> column;  // whose bytes the evidence shows, if it is one column's
  std::string file;
  uint64_t record_number;
};

}  // namespace cobol_fdw::scan
