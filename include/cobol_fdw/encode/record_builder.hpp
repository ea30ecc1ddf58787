#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/encoder.hpp"
#include "cobol_fdw/encode/placement.hpp"
#include "cobol_fdw/encode/read_back.hpp"
#include "cobol_fdw/encode/target_field.hpp"

namespace cobol_fdw::encode {

class Background;
class Originals;
class RecordLength;

// Makes the best records that it can of rows, a column at a time. It does not say where a value was
// not written, since only reading the records back can tell.
class RecordBuilder {
 public:
  RecordBuilder(const table::Table& table, GivenRows& given, scan::Host& host, Speller& speller,
                decode::Kernels kernels);
  ~RecordBuilder();

  // Builds the records of the rows that are given now, which last until the next call.
  records::Batch build(PlaceInFile place);
  // The same again, after more of a copy's values have been marked as changed.
  records::Batch rebuild(PlaceInFile place);

  std::deque<TargetField>& targets() { return targets_; }

  // The room that a value has in a spot, which in a VARCHAR is only as much as its length says.
  uint32_t room_of(TargetField& target, const Spot& spot) const;

  // The view in which a row had values, although the rules chose another or none.
  const layout::Item* forsaken_view(size_t row) const { return forsaken_[row]; }

 private:
  struct Decision;

  void add_decisions();

  void compare_with_originals(PlaceInFile place);
  void plan_records();
  void check_dimensions(const TargetField& target) const;
  void demand_values(TargetField& target);
  void state_counts(TargetField& target);

  void write_records(PlaceInFile place);
  bool takes_every_spot(const TargetField& target) const;
  template <typename Write>
  void visit_spots(TargetField& target, Site& site, Write write);
  void write_nulls(TargetField& target);
  void write_indicators(TargetField& target, bool of_nulls);
  void write_counts(Counter& counter, Site& site, FieldWriter& writer);
  void write_values(TargetField& target);
  bool follow_rules(PlaceInFile place);
  bool follow_rule(Decision& decision, std::vector<uint8_t>& is_corrected);
  records::Batch unfold(PlaceInFile place);

  const table::Table& table_;
  GivenRows& given_;
  scan::Host& host_;
  Speller& speller_;
  decode::Kernels kernels_;
  WideCharacters wide_;
  Conventions conventions_;
  Initializer initializer_;
  BatchPlan plan_;
  Placement places_;
  Placement written_;  // has the bytes too, for the rules and the record length field

  std::deque<TargetField> targets_;
  std::vector<TargetField*> writing_order_;
  struct CounterField {
    Counter* counter;
    Site site;
    FieldWriterPtr writer;
  };
  std::deque<CounterField> counter_fields_;
  std::vector<std::unique_ptr<Decision>> decisions_;
  std::unique_ptr<Background> background_;
  std::unique_ptr<RecordLength> length_field_;
  std::unique_ptr<Originals> originals_;

  RecordBuffer records_;
  RecordBuffer unfolded_;
  std::vector<const layout::Item*> forsaken_;  // by row
  std::vector<uint32_t> subscripts_;
  std::vector<Spot> chosen_spots_;
};

}  // namespace cobol_fdw::encode
