#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/fields/code_memo.hpp"
#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/rules/redefines_guard.hpp"
#include "cobol_fdw/scan/scan_context.hpp"

namespace cobol_fdw::scan {

class JsonReader;

struct Fault {
  static constexpr uint32_t kWholeArray = UINT32_MAX;

  uint32_t row = 0;
  uint32_t value = 0;  // its index in the values, which differs from the row in an array column
  // The value is in a view that may not be in use, so it is NULL whatever on_error says.
  bool is_excused = false;
};

// Reads one column for rows of the current batch. It only marks and lists bad values; a Stage
// decides what becomes of them.
class ColumnReader {
 public:
  // A writer also asks what the bytes of a view would read as, where the rules choose another.
  enum class Views { InUse, All };
  ColumnReader(ScanContext& context, const table::Column& column, Views views = Views::InUse);
  // Reads a field in whichever records of a batch have it, regardless of `layout` and `parent`.
  ColumnReader(RecordBatch& batch, Host& host, const table::Column& column);

  // Spares the work on values, where that can be done, for a caller that wants only the faults.
  void want_only_faults();

  const table::Column& column() const { return column_; }

  // The bytes that alone decide the value, if they have the same offset in every record.
  std::optional<FixedBytes> fixed_bytes() const;

  void read(const Rows& rows);

  // A value for each row or, in an array column, the elements of all rows in turn. They last until
  // the next read.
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

  // Describes a row's value as breaking a constraint. `rows` are those last read.
  BadValue blame(const Rows& rows, size_t row, decode::Explanation why) const;

 private:
  void bind_item(Host& host, layout::Address address, bool has_only_own_rows, Views views);
  void bind_json(Host& host, const layout::Address& address);
  Mask wanted_values(const Rows& rows);
  void read_array(const Rows& rows);
  void add_json_faults();
  void excuse_faults(const Rows& rows, const Rows& elements);

  const table::Column& column_;
  const RecordBatch& own_batch_;
  RecordBatch* batch_ = nullptr;  // own_batch_, or that of the rows' parents
  const layout::Item* unruled_storage_ = nullptr;
  RowBuffer faulty_rows_;
  TrackedParent* parent_ = nullptr;
  RowBuffer parent_rows_;
  std::optional<RedefinesGuard> array_guard_;
  std::optional<Expansion> array_;
  std::optional<RedefinesGuard> guard_;
  std::unique_ptr<CobolCondition> null_when_;
  std::unique_ptr<ValueReader> reader_;

  JsonReader* json_ = nullptr;  // reader_, in a JSON column
  std::vector<uint8_t> wanted_;
  decode::Values* values_ = nullptr;
  std::vector<Fault> faults_;
  uint64_t generation_ = 0;  // that of own_batch_ at the last read, for assertions
};

decode::Explanation null_violation(const table::Column& column);

// The form that a column's values will have, which is known without reading data.
struct ValueForm {
  decode::Form form = decode::Form::Integer;
  int scale = 0;
};
ValueForm form_of(const table::Column& column, Host& host);

// The decoder of a column that is not a level 88 name.
std::unique_ptr<decode::Decoder> column_decoder(const table::Column& column, Host& host,
                                                decode::Kernels kernels);

}  // namespace cobol_fdw::scan
