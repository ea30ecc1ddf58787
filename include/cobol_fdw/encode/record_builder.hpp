#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/encoder.hpp"
#include "cobol_fdw/encode/placement.hpp"
#include "cobol_fdw/encode/read_back.hpp"

namespace cobol_fdw::encode {

class Background;
class RecordLength;

// A field column, and where and how it is written.
struct Target {
  // A field that says whether another is NULL.
  struct Indicator {
    Site site;
    const layout::Item* item;
    Filling if_null;
    std::optional<Filling> if_present;
  };

  const table::Column& column() const { return *given.column; }
  const layout::Item& item() const { return *column().origin.address.item; }

  GivenColumn& given;
  Encoder encoder;
  Site site;
  Path path;
  Counter* length = nullptr;   // of the VARCHAR whose text it is
  Counter* counter = nullptr;  // that it is the field of
  std::vector<Indicator> indicators = {};
  // Its NULL means that the field is to be worked out, or left to other columns.
  bool null_gives_nothing = false;
};

// Whether two field columns have some bytes of one view in common.
bool overlap(const table::Column& a, const table::Column& b);

// Makes the best records that it can of rows, a column at a time. It does not say where a value was
// not written, since only reading the records back can tell.
class RecordBuilder {
 public:
  RecordBuilder(const table::Table& table, GivenRows& given, scan::Host& host, Speller& speller,
                decode::Kernels kernels);
  ~RecordBuilder();

  // Builds the records of the rows that are given now, which last until the next call.
  records::Batch build(Place place);
  // The same again, after more of a copy's values have been marked as changed.
  records::Batch rebuild(Place place);

  std::deque<Target>& targets() { return targets_; }

  // The room that a value has in a cell, which in a VARCHAR is only as much as its length says.
  uint32_t room_of(Target& target, const Cell& cell) const;

  // The view in which a row had values, although the rules chose another or none.
  const layout::Item* forsaken_view(size_t row) const { return forsaken_[row]; }

 private:
  struct Originals;
  struct Decision;

  void add_target(GivenColumn& given, Speller& speller);
  void add_indicators(Target& target);
  void find_worked_out_columns();
  void add_decisions();

  void compare_with_originals(Place place);
  void find_changes();
  void plan_records();
  void check_dimensions(const Target& target) const;
  void demand_values(Target& target);
  void state_counts(Target& target);

  void write_records(Place place);
  bool takes_every_cell(const Target& target) const;
  template <typename Write>
  void visit_cells(Target& target, Site& site, Write write);
  void write_nulls(Target& target);
  void write_indicators(Target& target, bool of_nulls);
  void write_counts(Counter& counter, Site& site, FieldWriter& writer);
  void write_values(Target& target);
  bool follow_rules(Place place);
  bool follow_rule(Decision& decision, std::vector<uint8_t>& is_corrected);
  records::Batch unfold(Place place);

  const table::Table& table_;
  GivenRows& given_;
  scan::Host& host_;
  Speller& speller_;
  decode::Kernels kernels_;
  WideCharacters wide_;
  Conventions conventions_;
  Initializer initializer_;
  Plan plan_;
  Placement places_;
  Placement written_;  // has the bytes too, for the rules and the record length field

  std::deque<Target> targets_;
  std::vector<Target*> writing_order_;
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
  std::vector<Cell> chosen_cells_;
};

}  // namespace cobol_fdw::encode
