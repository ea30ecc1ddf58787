#pragma once

#include <memory>
#include <string_view>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"
#include "cobol_fdw/scan/record_batch.hpp"

namespace cobol_fdw::scan {

// A COBOL condition on the rows of a batch. A comparison on a field that is invalid or absent is
// false, so there are no faults.
class CobolCondition {
 public:
  virtual ~CobolCondition() = default;

  // The result lasts until the next call.
  virtual Mask test(const Rows& rows) = 0;
};

// What a condition's names are resolved against.
struct ConditionScope {
  RecordBatch& batch;
  layout::Address context;  // gives the subscripts that its fields lack
  const ValueOptions& options;
  std::string asker;                           // for messages: option "rules"
  std::vector<FieldRef>* refs_read = nullptr;  // if set, collects the fields that are read
  // In a rule, the storage or optional group that it is for. Only rules can look at other records.
  const layout::Item* ruled = nullptr;
};

ConditionScope rule_scope(RecordBatch& batch, const layout::Item& ruled,
                          const layout::Address& context, std::vector<FieldRef>& refs_read);

std::unique_ptr<CobolCondition> make_condition(const copybook::Condition& condition,
                                               const ConditionScope& scope);

// Makes the condition of the level 88 item at an address.
std::unique_ptr<CobolCondition> make_condition(const layout::Address& name,
                                               const ConditionScope& scope);

// Makes a condition that holds where `test` holds for some element of the OCCURS items that an
// address gives no subscript. A null `test` never holds.
std::unique_ptr<CobolCondition> any_element(RecordBatch& batch, const layout::Address& address,
                                            std::unique_ptr<CobolCondition> test,
                                            bool holds_for_bad_counter);

}  // namespace cobol_fdw::scan
