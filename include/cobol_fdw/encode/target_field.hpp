#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/encoder.hpp"
#include "cobol_fdw/encode/placement.hpp"

namespace cobol_fdw::encode {

// A field column, and where and how it is written.
struct TargetField {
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
  ItemPath path;
  Counter* length = nullptr;   // of the VARCHAR whose text it is
  Counter* counter = nullptr;  // whose field the column is
  std::vector<Indicator> indicators = {};
  // Its NULL means that the field is to be worked out, or left to other columns.
  bool null_gives_nothing = false;
};

// Gives a target for each field column, with its sites in the records of `places`.
std::deque<TargetField> make_targets(const table::Table& table, GivenRows& given,
                                     const BatchPlan& plan, Placement& places,
                                     Initializer& initializer, const Conventions& conventions,
                                     Speller& speller);

// Whether two field columns have some bytes of one view in common.
bool overlap(const table::Column& a, const table::Column& b);

}  // namespace cobol_fdw::encode
