#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

class ColumnReader;
struct JsonNode;

// Makes a JSON column's values of what has been read for its nodes.
class JsonWriter {
 public:
  virtual ~JsonWriter() = default;

  // Each row of the root in turn becomes the text of one of these rows.
  virtual void write(std::span<const uint32_t> rows, decode::Values& out) = 0;
};

// A row whose value breaks a constraint of its column.
struct Violation {
  uint32_t row = 0;
  decode::Explanation why;
};

// What a scan leaves to the server.
class Host {
 public:
  virtual ~Host() = default;

  // Adds to a column's decoder what only the server can do, such as calling an input function.
  virtual std::unique_ptr<decode::Decoder> complete(const table::Column& column,
                                                    std::unique_ptr<decode::Decoder> decoder) = 0;

  virtual std::string sha1(Bytes bytes) = 0;  // in lower-case hexadecimal
  virtual std::string json_string(std::string_view text) = 0;
  virtual std::string_view condition_name(ErrorKind kind) = 0;  // that of its SQLSTATE

  // Without a writer, a JSON column's values are empty.
  virtual std::unique_ptr<JsonWriter> json_writer(const table::Column& /*column*/,
                                                  const JsonNode& /*root*/) {
    return nullptr;
  }

  // Lists, in order, the rows of a reader's last read whose values its column's domain refuses.
  // A query does not ask, since it checks domains as it makes its rows.
  virtual std::vector<Violation> check_domain(const ColumnReader& /*reader*/, size_t /*rows*/) {
    return {};
  }
};

}  // namespace cobol_fdw::scan
