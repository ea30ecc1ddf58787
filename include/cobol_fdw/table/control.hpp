#pragma once

#include <string_view>
#include <vector>

#include "cobol_fdw/table/shape.hpp"

namespace cobol_fdw::table {

// One total of the option `control`, with its names resolved.
struct ControlTotal {
  layout::Address promise;  // the trailer's field
  bool is_count = false;
  std::vector<layout::Address> terms;  // the views that are counted, or the fields that are added
};

// Throws ErrorKind::OptionValue. It looks at syntax alone, so it serves the validator.
void check_control_syntax(std::string_view text);

// Throws for a name that does not suit its part in a total.
std::vector<ControlTotal> resolve_control(std::string_view text, const layout::Layout& layout,
                                          const Shape& shape);

}  // namespace cobol_fdw::table
