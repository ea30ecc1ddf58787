#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/rules/views.hpp"
#include "cobol_fdw/scan/scan_context.hpp"

namespace cobol_fdw::scan {

struct Fault {
  static constexpr uint32_t kWholeArray = UINT32_MAX;

  uint32_t row = 0;
  uint32_t value = 0;  // its index in the values, which differs from the row in an array column
  // It is in a view that may well not be in use, so it is NULL whatever on_error says.
  bool is_excused = false;
};

// Reads one column for rows of the current batch. Bad values are only marked and listed; what
// becomes of them is for whoever uses their rows to say.
class ColumnReader {
 public:
  ColumnReader(ScanContext& context, const table::Column& column);

  const table::Column& column() const { return column_; }

  // Where the bytes are that alone decide the value, if they have the same place in every record.
  struct FixedPlace {
    uint32_t offset;
    uint32_t size;
  };
  std::optional<FixedPlace> fixed_place() const;

  void read(const Rows& rows);

  // One for each row or, in an array column, the elements of all rows in turn.
  decode::Values& values() const { return *values_; }
  const Expansion* array() const { return array_ ? &*array_ : nullptr; }

  bool is_null(size_t row) const {
    return (array_ ? array_->status(row) : values_->status[row]) != decode::Status::Ok;
  }

  const std::vector<Fault>& faults() const { return faults_; }  // in the order of their rows
  std::span<const Fault> faults_of(size_t row) const;
  BadValue describe(const Fault& fault) const;

  // Whether the column can have a fault that is not excused.
  bool may_be_at_fault() const;

  // A row's value as a bad one, for a constraint that it breaks. `rows` are those last read.
  BadValue blame(const Rows& rows, size_t row, decode::Explanation why) const;

 private:
  void bind_item(ScanContext& context, layout::Address address);
  Mask wanted_values(const Rows& rows);
  void read_array(const Rows& rows);
  void excuse_faults(const Rows& rows, const Rows& elements);

  const table::Column& column_;
  const RecordBatch& own_frame_;
  RecordBatch* frame_ = nullptr;  // which has the field: that of the rows, or of their parents
  const layout::Item* unruled_storage_ = nullptr;
  RowBuffer faulty_rows_;
  const TrackedParent* ancestor_ = nullptr;
  RowBuffer parent_rows_;
  std::optional<RedefinesGuard> array_guard_;
  std::optional<Expansion> array_;
  std::optional<RedefinesGuard> guard_;
  std::unique_ptr<CobolCondition> null_when_;
  std::unique_ptr<ValueReader> reader_;

  std::vector<uint8_t> wanted_;
  decode::Values* values_ = nullptr;
  std::vector<Fault> faults_;
};

decode::Explanation null_violation(const table::Column& column);

// How a column's values will come, which takes no data to tell.
struct ValueForm {
  decode::Form form = decode::Form::Integer;
  int scale = 0;
};
ValueForm form_of(const table::Column& column, Host& host);

// The decoder of a column that is not a level 88 name.
std::unique_ptr<decode::Decoder> column_decoder(const table::Column& column, Host& host,
                                                decode::Kernels kernels);

// The other kinds of column than plain fields.
std::unique_ptr<ValueReader> make_condition_reader(RecordBatch& frame, const table::Column& column,
                                                   const layout::Address& address);
std::unique_ptr<ValueReader> make_metadata_reader(ScanContext& context,
                                                  const table::Column& column);

}  // namespace cobol_fdw::scan
