#pragma once

#include <memory>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"
#include "cobol_fdw/scan/fields/presence.hpp"

namespace cobol_fdw::scan {

class FieldReader;

// Gives a value for each row. What it returns lasts until it is next called.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  // Rows that are not wanted are NULL; an empty mask wants them all.
  virtual decode::Values& read(const Rows& rows, Mask wanted) = 0;

  // Describes a fault of the last read, whose rows must not have changed.
  virtual BadValue describe(size_t row) const = 0;

  // The field that gives the values, if there is just one.
  virtual const FieldReader* field() const { return nullptr; }
};

// Locates a field and decodes it.
class FieldReader final : public ValueReader {
 public:
  FieldReader(RecordBatch& batch, const FieldRef& ref, std::unique_ptr<decode::Decoder> decoder);

  // For a field that is no column, such as a counter. The table's options apply.
  FieldReader(RecordBatch& batch, const FieldRef& ref, layout::TypeKind type);

  // Cuts the text of a VARCHAR to its length.
  void obey_length_prefix();

  // Makes it a fault when a counter's value does not suit its OCCURS clause.
  void check_as_counter();

  decode::Values& read(const Rows& rows, Mask wanted) override;
  BadValue describe(size_t row) const override;
  const FieldReader* field() const override { return this; }

  // Describes the field in a row as a bad value, for a fault that the caller has found.
  BadValue blame(size_t row, decode::Explanation why) const;

  bool is_present(size_t row) const { return locator_.status_of(row) == decode::Status::Ok; }
  const decode::Values& values() const { return values_; }

 private:
  void mark_miscounts();
  const OccursCounts* miscounted(size_t row) const;

  RecordBatch& batch_;
  FieldRef ref_;
  Locator locator_;
  std::unique_ptr<decode::Decoder> decoder_;
  std::unique_ptr<FieldReader> length_prefix_;
  std::vector<const layout::Item*> counted_items_;
  Spreader spreader_;
  decode::Values values_;
};

}  // namespace cobol_fdw::scan
