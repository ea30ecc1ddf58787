#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::table {

// The value of the option record_length_field: fields and integers with +, -, * and parentheses.
class LengthExpression {
 public:
  // Throws ErrorKind::OptionValue. It looks at syntax alone, so it serves the validator too.
  explicit LengthExpression(std::string_view text);

  // The fields are in the order in which they are written. There is at least one.
  const std::vector<copybook::Reference>& fields() const { return fields_; }

  // `values` are those of fields(), and `adjustment` is the option length_adjustment. Nothing if a
  // step of the arithmetic overflows.
  std::optional<int64_t> evaluate(std::span<const int64_t> values, int64_t adjustment) const;

 private:
  class Parser;

  enum class Operation { Integer, Field, Add, Subtract, Multiply };
  struct Step {
    Operation operation;
    int64_t integer = 0;
  };

  std::vector<copybook::Reference> fields_;
  std::vector<Step> steps_;  // in postfix order
};

// The item that one of an expression's fields names. Throws if it cannot give a record's length.
const layout::Item& resolve_length_field(const layout::Layout& layout,
                                         const copybook::Reference& name);

}  // namespace cobol_fdw::table
