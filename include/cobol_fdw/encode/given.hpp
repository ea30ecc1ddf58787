#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/table/table.hpp"

// The rows that are to be written.
namespace cobol_fdw::encode {

using Subscripts = std::span<const uint32_t>;  // from 0, outermost first

// The index of an element in an array, if the array has it. Only the last subscripts count.
std::optional<uint32_t> element_index(Subscripts dimensions, Subscripts subscripts);

// One column of a batch of rows. Its values have the form in which a scan would give them, so that
// the two can be compared.
struct GivenColumn {
  // Stands for an array as a whole, where the index of a value is expected.
  static constexpr uint32_t kWholeArray = UINT32_MAX;

  // How a value compares with what its row's `record` reads as. In a row without a `record`, every
  // value is New.
  enum class Change : uint8_t { None, New, WasNull };

  struct Array {
    uint32_t first = 0;  // its first element in `values`
    uint32_t count = 0;
    bool is_null = false;
    bool is_changed = true;  // in its shape, or in any element
    bool is_reshaped = true;
  };

  explicit GivenColumn(const table::Column& of)
      : column(&of), levels(of.is_array ? of.origin.address.free_levels() : 0) {}

  // Makes room for a value whose status is Ok, and returns its index.
  size_t add() {
    if (values.count == capacity) grow();
    values.status[values.count] = decode::Status::Ok;
    return values.count++;
  }
  void grow();
  void clear();

  bool is_null(size_t row, uint32_t value) const {
    return value == kWholeArray ? arrays[row].is_null : values.status[value] != decode::Status::Ok;
  }
  // Whether a value is to be written, rather than passed over.
  bool is_changed(size_t row, uint32_t value) const {
    if (value == kWholeArray) return arrays[row].is_changed;
    return changes.empty() || changes[value] != Change::None;
  }
  bool reaches_copies() const { return is_listed || may_be_set; }
  uint32_t whole_value(size_t row) const { return levels > 0 ? kWholeArray : row; }

  Subscripts dimensions_of(size_t row) const { return {dimensions.data() + row * levels, levels}; }

  // The value that a row has for an occurrence of the column's item, if it has one.
  std::optional<uint32_t> value_at(size_t row, Subscripts subscripts) const;

  // The inverse of value_at(). A whole array has only the subscripts that its column fixes.
  void find_subscripts(size_t row, uint32_t value, std::vector<uint32_t>& subscripts) const;

  const table::Column* column;
  size_t levels;            // the dimensions of an array
  bool is_listed = true;    // by the statement
  bool may_be_set = false;  // although it is not listed, any value but NULL is a trigger's
  decode::Values values;    // one for each row, or the elements of all rows in turn
  size_t capacity = 0;
  std::vector<Array> arrays;         // by row
  std::vector<uint32_t> dimensions;  // `levels` for each row
  std::vector<Change> changes;       // by value; empty unless some row has a `record`
};

struct GivenRows {
  size_t size() const { return numbers.size(); }
  bool is_copy(size_t row) const { return !copies.empty() && copies[row] != 0; }
  void clear();

  std::vector<GivenColumn> fields;     // the columns that are bound to the copybook's items
  std::optional<GivenColumn> records;  // the column whose source is `record`
  std::vector<uint64_t> numbers;       // of the rows, for error messages
  std::vector<uint8_t> copies;         // by row: whether it has a `record`; empty if none has
};

// What only the server can do with a value of a column's type. All texts are UTF-8.
class Speller {
 public:
  virtual ~Speller() = default;

  // Whether the server must turn a column's values into text before they can be written.
  virtual bool needs_spelling(const table::Column& column) = 0;

  // The text of which a scan would make the value.
  virtual std::string spell(const table::Column& column, const decode::Values& values,
                            size_t index) = 0;

  // The value as the server prints it, for messages.
  virtual std::string print(const table::Column& column, const decode::Values& values,
                            size_t index) = 0;

  // Compares two values that are JSON, or have the form Opaque.
  virtual bool are_same(const table::Column& column, const decode::Values& a, size_t i,
                        const decode::Values& b, size_t j) = 0;
};

// These say that a value, or a whole row, cannot be written.
Error refuse_value(const decode::Explanation& why, uint64_t row_number, std::string_view column,
                   std::string_view value);
Error refuse_row(const decode::Explanation& why, uint64_t row_number);

}  // namespace cobol_fdw::encode
