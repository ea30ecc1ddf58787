// Fields that were never given a value, and hold only spaces, low-values or high-values.

#include <algorithm>
#include <array>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/stages.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;
using layout::FieldKind;

struct Fill {
  std::string_view name;  // as null_if has it
  std::string pattern;
  bool is_null = false;

  bool fills(Bytes bytes) const {
    const size_t period = pattern.size();
    return !bytes.empty() && bytes[0] == static_cast<uint8_t>(pattern[0]) &&
           as_text(bytes).starts_with(pattern) &&
           std::equal(bytes.begin() + period, bytes.end(), bytes.begin());
  }
};

bool is_printed_number(const Field& field) {
  return field.kind == FieldKind::Zoned || field.kind == FieldKind::Edited ||
         field.kind == FieldKind::ExternalFloat;
}

class NullIfBlank final : public Stage {
 public:
  NullIfBlank(DecoderPtr source, const Field& field, const ValueOptions& options, bool is_verbatim)
      : Stage(std::move(source)),
        size_(field.size),
        // Any bytes are a value of these, so a table's null_if would take real values away.
        needs_column_option_(is_verbatim || field.kind == FieldKind::Binary ||
                             field.kind == FieldKind::Float) {
    NullIf chosen = options.null_if.value_or(NullIf{});
    if (needs_column_option_ && !chosen.set_on_column) chosen = {};
    const bool any_chosen = chosen.spaces || chosen.low_values || chosen.high_values;
    const bool is_printed = is_printed_number(field) && !is_verbatim;
    const bool by_default = is_printed && (!options.null_if || any_chosen);
    fills_ = {
        {{"spaces", encoded_space(field, options.encoding.value()), by_default || chosen.spaces},
         {"low_values", std::string(1, '\x00'), by_default || chosen.low_values},
         {"high_values", std::string(1, '\xFF'), by_default || chosen.high_values}}};
    any_null_ = by_default || any_chosen;

    // Where the picture blanks a zero, spaces are no fault, and stay zero.
    const bool is_checked_packed =
        field.kind == FieldKind::Packed && options.comp3_validation != Comp3Validation::Unchecked;
    only_faults_ = (is_printed && !(chosen.set_on_column && chosen.spaces)) ||
                   (is_checked_packed && !is_verbatim && !chosen.high_values);
  }

  void decode(const Cells& cells, Values& out) override {
    Stage::decode(cells, out);
    if (!any_null_ || (only_faults_ && out.all_ok)) return;
    for (size_t row = 0; row < out.count; ++row) {
      if (only_faults_ && !is_fault(out.status[row])) continue;
      const Fill* fill = fill_of(cells.at(row, size_));
      if (fill != nullptr && fill->is_null) out.mark(row, Status::Null);
    }
  }

  Explanation explain(Bytes bytes, Status fault) override {
    Explanation explanation = Stage::explain(bytes, fault);
    if (const Fill* fill = fill_of(bytes)) {
      explanation.hint =
          concat("The field is blank. To read it as NULL, add '", fill->name, "' to the ",
                 needs_column_option_ ? "column's " : "", "option null_if.");
    }
    return explanation;
  }

 private:
  const Fill* fill_of(Bytes bytes) const {
    for (const Fill& fill : fills_) {
      if (fill.fills(bytes)) return &fill;
    }
    return nullptr;
  }

  size_t size_;
  bool needs_column_option_;
  std::array<Fill, 3> fills_;
  bool any_null_ = false;
  bool only_faults_ = false;  // rows to which the source gave a value need no look
};

}  // namespace

DecoderPtr null_if_blank(DecoderPtr source, const Field& field, const ValueOptions& options,
                         bool is_verbatim) {
  return std::make_unique<NullIfBlank>(std::move(source), field, options, is_verbatim);
}

}  // namespace cobol_fdw::decode
