// Fields that were never given a value, and hold only spaces, low-values or high-values.

#include <algorithm>
#include <optional>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/words.hpp"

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
    if (bytes.size() < pattern.size()) return false;
    // Many values begin as a blank does, and few also end so.
    const bool ends_differ = pattern.size() == 1 && bytes.back() != bytes.front();
    if (int{bytes.front() != static_cast<uint8_t>(pattern.front())} | int{ends_differ})
      return false;
    return as_text(bytes).starts_with(pattern) &&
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

// The bytes of a short field that have been read as NULL. Blanks can be most of a column, and a
// decoder is slow to find out that they are no value, so it is not shown them again.
class KnownBlank {
 public:
  static constexpr size_t kMaxBytes = 2 * kWordBytes;

  explicit KnownBlank(Bytes bytes) : size_(bytes.size()), ends_(ends_of(bytes.data(), size_)) {}

  // Gives cells in which another row's bytes stand in for each blank, and lists those rows.
  Cells hide(Cells cells) {
    rows_.resize(cells.count());
    uint32_t* next = rows_.data();
    const size_t size = size_;
    const Ends blank = ends_;
    for (uint32_t row = 0; row < cells.count(); ++row) {
      const Ends ends = ends_of(cells.base + cells.offsets[row], size);
      *next = row;
      next += ((ends.first ^ blank.first) | (ends.last ^ blank.last)) == 0;
    }
    rows_.resize(next - rows_.data());

    size_t other = 0;
    while (other < rows_.size() && rows_[other] == other) ++other;
    if (rows_.empty() || other == cells.count()) return cells;
    offsets_.assign(cells.offsets.begin(), cells.offsets.end());
    for (const uint32_t row : rows_) offsets_[row] = cells.offsets[other];
    return {cells.base, offsets_};
  }

  std::span<const uint32_t> hidden_rows() const { return rows_; }

 private:
  // The first and the last word of a field, which may overlap.
  struct Ends {
    uint64_t first;
    uint64_t last;
  };

  static Ends ends_of(const uint8_t* bytes, size_t size) {
    const uint8_t* const last = bytes + std::max(size, kWordBytes) - kWordBytes;
    return {load_word<std::endian::little>(bytes) & low_bits(8 * size),
            load_word<std::endian::little>(last) & low_bits(8 * size)};
  }

  size_t size_;
  Ends ends_;
  std::vector<uint32_t> offsets_;
  std::vector<uint32_t> rows_;
};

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
    if (!known_ || !cells.sizes.empty()) return decode_all(cells, out);
    const Cells shown = known_->hide(cells);
    if (known_->hidden_rows().size() < cells.count()) {
      decode_all(shown, out);
    } else {
      out.reset(form(), cells.count(), scale());
    }
    for (const uint32_t row : known_->hidden_rows()) out.mark(row, Status::Null);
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
  void decode_all(const Cells& cells, Values& out) {
    Adapter::decode(cells, out);
    if (widest_ < (out.all_ok ? When::Always : When::IfFault)) return;
    for (size_t row = 0; row < out.count; ++row) {
      const When needed = is_fault(out.status[row]) ? When::IfFault : When::Always;
      if (widest_ < needed) continue;
      const Bytes bytes = cells.at(row, size_);
      const Fill* fill = fill_of(bytes);
      if (fill == nullptr || fill->is_null < needed) continue;
      out.mark(row, Status::Null);
      if (!known_ && bytes.size() == size_ && size_ <= KnownBlank::kMaxBytes) known_.emplace(bytes);
    }
  }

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
  std::optional<KnownBlank> known_;
};

}  // namespace

DecoderPtr null_if_blank(DecoderPtr inner, const Field& field, const ColumnType& type,
                         const ValueOptions& options) {
  return std::make_unique<NullIfBlank>(std::move(inner), field, type, options);
}

}  // namespace cobol_fdw::decode
