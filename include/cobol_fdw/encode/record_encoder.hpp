#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/encode/record_builder.hpp"
#include "cobol_fdw/scan/rules/layout_filter.hpp"

namespace cobol_fdw::encode {

// Turns rows into records that read back as those rows, or throws. Every batch is read back, by the
// code that a scan uses, before it is handed over.
class RecordEncoder {
 public:
  // The table must have neither `unnest` nor `parent`.
  RecordEncoder(const table::Table& table, scan::Host& host, Speller& speller,
                decode::Kernels kernels);

  // The caller adds rows here, and clears them once they are written.
  GivenRows& given() { return given_; }
  size_t most_rows() const { return most_rows_; }

  // There must be a row. The records last until the next call.
  const records::Batch& encode(PlaceInFile place);

  // Counts the values that a query would not show if the rows were at this place, because the rules
  // would choose other views there. It gives SIZE_MAX if encode() would throw.
  size_t hidden_values_at(PlaceInFile place);
  const records::Batch& last_records() const { return records_; }

  // An error that blames the column which has a byte of a record, or else the whole row.
  Error blame(size_t row, std::optional<uint32_t> byte, const decode::Explanation& why);

  // Whether a query might show a given row with other padding, or with values for its NULLs.
  bool may_read_otherwise(size_t row);

 private:
  struct Mismatch {
    TargetField* target;
    Difference difference;
  };

  std::optional<Difference> first_mismatch(TargetField& target);
  bool is_excused(TargetField& target, const Difference& difference,
                  const std::vector<Difference>* in_any_view);
  bool is_covered(const TargetField& target, size_t row);
  bool find_filled_nulls();
  std::optional<size_t> first_bad_record();

  Error explain(size_t row, const std::vector<Mismatch>& mismatches);
  std::optional<decode::Explanation> explain_unfit(TargetField& target,
                                                   const Difference& difference);
  std::optional<decode::Explanation> explain_uncovered(TargetField& target,
                                                       const Difference& difference);
  std::optional<decode::Explanation> explain_record(size_t row);
  decode::Explanation explain_changed(TargetField& target, const Difference& difference);
  Error refuse(const TargetField& target, size_t row, uint32_t value,
               const decode::Explanation& why);

  const table::Table& table_;
  Speller& speller_;
  ReadBack reading_;
  GivenRows given_;
  RecordBuilder builder_;
  scan::LayoutFilter filter_;
  size_t most_rows_;
  records::Batch records_;
  std::vector<std::optional<std::vector<const GivenColumn*>>> overlaps_;  // by column, on demand
  std::vector<uint32_t> subscripts_;
};

}  // namespace cobol_fdw::encode
