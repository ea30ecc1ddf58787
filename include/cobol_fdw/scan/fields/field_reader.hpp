#pragma once

#include <memory>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"
#include "cobol_fdw/scan/fields/spreader.hpp"

namespace cobol_fdw::scan {

class FieldReader;

// Gives a value for each row. What it returns lasts until it is next called.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  // Rows that are not wanted are NULL; an empty mask wants them all.
  virtual decode::Values& read(const Rows& rows, Mask wanted) = 0;

  // Of a fault in the last call, while its rows are unchanged.
  virtual BadValue describe(size_t row) const = 0;

  // The field that gives the values, if there is just one.
  virtual const FieldReader* field() const { return nullptr; }
};

// Locates a field and decodes it.
class FieldReader final : public ValueReader {
 public:
  FieldReader(RecordBatch& frame, const Place& place, std::unique_ptr<decode::Decoder> decoder);

  // Reads on no column's behalf, under the table's options.
  FieldReader(RecordBatch& frame, const Place& place, layout::TypeKind type);

  // Cuts the text of a VARCHAR to its length.
  void obey_length_prefix();

  // Counts it as a fault when a counter's value does not suit its table.
  void check_as_counter();

  decode::Values& read(const Rows& rows, Mask wanted) override;
  BadValue describe(size_t row) const override;
  const FieldReader* field() const override { return this; }

  // The field in a row as a bad value, for a fault that the caller has found.
  BadValue blame(size_t row, decode::Explanation why) const;

  bool is_present(size_t row) const { return locator_.status_of(row) == decode::Status::Ok; }
  const decode::Values& values() const { return values_; }

 private:
  void mark_miscounts();
  const OccursCounts* miscounted(size_t row) const;

  RecordBatch& frame_;
  Place place_;
  Locator locator_;
  std::unique_ptr<decode::Decoder> decoder_;
  std::unique_ptr<FieldReader> length_prefix_;
  std::vector<const layout::Item*> counted_tables_;
  Spreader spreader_;
  decode::Values values_;
};

}  // namespace cobol_fdw::scan
