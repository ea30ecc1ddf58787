#pragma once

#include <memory>

#include "cobol_fdw/scan/rules/cobol_condition.hpp"

namespace cobol_fdw::scan {

// A numeric field as conditions read it: with the signs that the hardware takes, whatever the
// options allow.
FieldReader number_reader(RecordBatch& batch, const FieldRef& ref, const ValueOptions& options);

// The simple conditions, which make_condition() joins with AND, OR and NOT.
std::unique_ptr<CobolCondition> make_comparison(const FieldRef& subject,
                                                copybook::Relation relation,
                                                const copybook::Literal& object,
                                                const ConditionScope& scope);
std::unique_ptr<CobolCondition> make_comparison(const FieldRef& subject,
                                                copybook::Relation relation, const FieldRef& object,
                                                const ConditionScope& scope);
std::unique_ptr<CobolCondition> make_numeric_test(const FieldRef& subject,
                                                  const ConditionScope& scope);

}  // namespace cobol_fdw::scan
