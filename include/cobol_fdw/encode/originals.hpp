#pragma once

#include <deque>
#include <memory>

#include "cobol_fdw/encode/read_back.hpp"
#include "cobol_fdw/encode/target_field.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::encode {

// The records that rows are copies of.
class Originals {
 public:
  // `wide` is null unless the table's widths are in characters.
  Originals(const table::Table& table, const GivenRows& given, BatchPlan& plan,
            WideCharacters* wide, scan::Host& host, Speller& speller, decode::Kernels kernels);

  // Takes the records of the rows that are given now, and notes their counts in the plan.
  void load(PlaceInFile place);

  // Marks the values that differ from what the records read as.
  void find_changes(std::deque<TargetField>& targets);

  const RecordBuffer& records() const { return records_; }
  // With one byte for each character, as in the records that are being built.
  RecordBuffer& as_built() { return wide_ != nullptr ? folded_ : records_; }

 private:
  // Reads what a counter was.
  struct OldCount {
    Counter* counter;
    Occurrences occurrences;
    std::unique_ptr<scan::FieldReader> field = nullptr;
    std::unique_ptr<scan::CobolCondition> rule = nullptr;
  };

  void read_counts();
  void fold(uint8_t space);

  const table::Table& table_;
  const GivenRows& given_;
  WideCharacters* wide_;
  ReadBack reading_;
  RecordBuffer records_;
  RecordBuffer folded_;
  std::deque<OldCount> counts_;
};

}  // namespace cobol_fdw::encode
