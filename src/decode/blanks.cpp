// Fields that were never given a value, and hold only spaces, low-values or high-values.

#include <algorithm>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::ColumnType;
using layout::Field;
using layout::FieldKind;

// When a blank field is NULL.
enum class When {
  Never,
  IfFault,  // which needs no look at the rows that have a value
  Always,
};

struct Fill {
  std::string_view name;  // as null_if has it
  std::string pattern;
  When is_null = When::Never;

  bool fills(Bytes bytes) const {
    return !bytes.empty() && bytes[0] == static_cast<uint8_t>(pattern[0]) &&
           as_text(bytes).starts_with(pattern) &&
           std::equal(bytes.begin() + pattern.size(), bytes.end(), bytes.begin());
  }
};

When when_null(bool NullIf::*fill, const Field& field, const ColumnType& type,
               const ValueOptions& options) {
  const NullIf chosen = options.null_if.value_or(NullIf{});
  if (chosen.*fill && chosen.set_on_column) return When::Always;
  if (is_datetime(type.kind) && fill != &NullIf::high_values) return When::IfFault;
  if (needs_column_option(field, type, options)) return When::Never;

  // Where the picture blanks a zero, spaces are no fault, and stay zero.
  if (field.kind == FieldKind::Zoned || field.kind == FieldKind::Edited ||
      field.kind == FieldKind::ExternalFloat) {
    const bool is_none =
        options.null_if && !chosen.spaces && !chosen.low_values && !chosen.high_values;
    return is_none ? When::Never : When::IfFault;
  }
  if (!(chosen.*fill)) return When::Never;
  const bool is_checked =
      field.kind == FieldKind::Packed && options.comp3_validation != Comp3Validation::Unchecked;
  return is_checked ? When::IfFault : When::Always;
}

class NullIfBlank final : public Adapter {
 public:
  NullIfBlank(DecoderPtr inner, const Field& field, const ColumnType& type,
              const ValueOptions& options)
      : Adapter(std::move(inner)),
        size_(field.size),
        needs_column_option_(needs_column_option(field, type, options)),
        fills_{{"spaces", encoded_space(field, options.encoding.value()),
                when_null(&NullIf::spaces, field, type, options)},
               {"low_values", {'\x00'}, when_null(&NullIf::low_values, field, type, options)},
               {"high_values", {'\xFF'}, when_null(&NullIf::high_values, field, type, options)}} {
    if (const auto space = foreign_space(field, options.encoding.value())) {
      fills_.push_back({"spaces", {static_cast<char>(*space)}, fills_.front().is_null});
    }
    for (const Fill& fill : fills_) widest_ = std::max(widest_, fill.is_null);
  }

  void decode(const Cells& cells, Values& out) override {
    Adapter::decode(cells, out);
    if (widest_ < (out.all_ok ? When::Always : When::IfFault)) return;
    for (size_t row = 0; row < out.count; ++row) {
      const When needed = is_fault(out.status[row]) ? When::IfFault : When::Always;
      if (widest_ < needed) continue;
      const Fill* fill = fill_of(cells.at(row, size_));
      if (fill != nullptr && fill->is_null >= needed) out.mark(row, Status::Null);
    }
  }

  Explanation explain(Bytes bytes, Status fault) override {
    Explanation explanation = Adapter::explain(bytes, fault);
    if (const Fill* fill = fill_of(bytes)) {
      // Such bytes may also be a real value, for which the first hint still holds.
      const bool keeps_hint = needs_column_option_ && !explanation.hint.empty();
      explanation.hint =
          concat(keeps_hint ? explanation.hint + " Or the" : "The",
                 " field is blank. To read it as NULL, add '", fill->name, "' to the ",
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
  std::vector<Fill> fills_;
  When widest_ = When::Never;
};

}  // namespace

DecoderPtr null_if_blank(DecoderPtr inner, const Field& field, const ColumnType& type,
                         const ValueOptions& options) {
  return std::make_unique<NullIfBlank>(std::move(inner), field, type, options);
}

}  // namespace cobol_fdw::decode
