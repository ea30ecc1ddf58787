#pragma once

#include <memory>
#include <string_view>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"
#include "cobol_fdw/scan/record_batch.hpp"

namespace cobol_fdw::scan {

// A COBOL condition on the rows of a frame. A comparison on a field that is invalid or absent is
// false, so there are no faults.
class CobolCondition {
 public:
  virtual ~CobolCondition() = default;

  // The result lasts until the next call.
  virtual Mask test(const Rows& rows) = 0;
};

// Where a condition stands.
struct ConditionScope {
  RecordBatch& frame;
  layout::Address context;  // gives the subscripts that its fields lack
  const ValueOptions& options;
  std::string asker;                          // for messages: option "rules"
  std::vector<Place>* places_read = nullptr;  // if set, told of each
  // In a rule, the storage or optional group that it is for. Only rules can look at other records.
  const layout::Item* ruled = nullptr;
};

ConditionScope rule_scope(RecordBatch& frame, const layout::Item& ruled,
                          const layout::Address& context, std::vector<Place>& places_read);

std::unique_ptr<CobolCondition> make_predicate(const copybook::Condition& condition,
                                               const ConditionScope& scope);

// The predicate of the level 88 item at an address.
std::unique_ptr<CobolCondition> make_predicate(const layout::Address& name,
                                               const ConditionScope& scope);

// Holds for the rows in which a test holds for some element of the tables that an address leaves
// free. The test may be null, for one that never does.
std::unique_ptr<CobolCondition> any_element(RecordBatch& frame, const layout::Address& address,
                                            std::unique_ptr<CobolCondition> test,
                                            bool holds_for_bad_counter);

// A numeric field as conditions read it: with the signs that the hardware takes, whatever the
// options allow.
FieldReader number_reader(RecordBatch& frame, const Place& place, const ValueOptions& options);

// The leaves of a predicate, in comparisons.cpp.
std::unique_ptr<CobolCondition> make_comparison(const Place& subject, copybook::Relation relation,
                                                const copybook::Literal& object,
                                                const ConditionScope& scope);
std::unique_ptr<CobolCondition> make_comparison(const Place& subject, copybook::Relation relation,
                                                const Place& object, const ConditionScope& scope);
std::unique_ptr<CobolCondition> make_numeric_test(const Place& subject,
                                                  const ConditionScope& scope);

}  // namespace cobol_fdw::scan
