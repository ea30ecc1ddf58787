// The length of a record that has no descriptor.

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/extent.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::scan {
namespace {

using layout::Item;

Error unmeasurable() {
  return {ErrorKind::Framing, "cannot tell the length of a record"};
}

Error unmeasurable(const BadValue& value) {
  const ValueError cause(value, std::nullopt);
  return unmeasurable()
      .with_detail(concat("There is an ", cause.message, ". ", cause.detail))
      .with_evidence(cause.evidence);
}

class Measurer {
 public:
  // One record at a time gives vectors nothing to gain.
  explicit Measurer(const Table& table) : table_(table), frame_(table, decode::Kernels::Scalar) {
    if (const auto& name = table.options().records.length_field) use_length_field(*name);
  }

  size_t measure(Bytes bytes) {
    length_ = std::min<size_t>(bytes.size(), table_.layout().length());
    records::Batch batch;
    batch.base = bytes.data();
    batch.starts = {&start_, 1};
    batch.lengths = {&length_, 1};
    batch.shortest = batch.longest = length_;
    frame_.load(batch, std::string_view());
    return length_field_ ? read_length_field(*length_field_) : end_of(table_.layout().root());
  }

 private:
  void use_length_field(const std::string& name) {
    const Item& item = layout::resolve_option(table_.layout(), name, "record_length_field");
    if (item.role != layout::Role::Elementary || !item.field.is_decimal() || item.field.scale > 0 ||
        item.table != nullptr || item.slides_with != nullptr) {
      throw Error(ErrorKind::OptionValue,
                  concat("option \"record_length_field\" names ", quote(item.name()),
                         ", which is not a whole number at a fixed offset"));
    }
    length_field_.emplace(frame_, item, layout::ColumnType{layout::TypeKind::Integer});
    length_field_end_ = item.offset + item.field.size;
  }

  size_t read_length_field(FieldReader& field) {
    if (length_ < length_field_end_) return length_field_end_;
    const decode::Values& values = field.read(frame_.rows(), {});
    if (is_fault(values.status[0])) throw unmeasurable(field.describe(0));

    const int64_t length = values.integers[0] + table_.options().records.length_adjustment;
    if (values.status[0] == decode::Status::Ok && length >= length_field_end_) return length;
    const std::string reason =
        values.status[0] == decode::Status::Ok
            ? concat("A record of ", length, " bytes would not hold the field itself.")
            : "It is blank.";
    throw unmeasurable(field.blame(0, {ErrorKind::Framing, "invalid length", reason, ""}))
        .with_hint("If the field does not count the whole record, set length_adjustment.");
  }

  // Only the views at the end of a record decide its length; others keep their storage's size.
  uint32_t end_of(const Item& item) {
    if (item.is_table() || item.children.empty()) return own_end(item);
    const Item& storage = *item.children.back()->storage;
    if (!storage.has_rivals()) return end_of(storage);
    if (const Item* view = view_in_use(storage)) return end_of(*view);

    const bool has_rules = table_.shape().rules_of(storage) != nullptr;
    if (!has_rules && item.parent != nullptr) return own_end(item);
    const uint32_t end = end_of(storage);
    for (const Item* view : storage.views) {
      if (end_of(*view) == end) continue;
      throw unmeasurable()
          .with_detail(concat("The views of ", quote(storage.name()),
                              " differ in length, and no rule says which this record uses."))
          .with_evidence(concat("It begins with ", hex_excerpt(frame_.batch().record(0)), "."))
          .with_hint("Give every type of record a view in the option rules.");
    }
    return end;
  }

  uint32_t own_end(const Item& item) {
    const uint32_t full_end = item.offset + item.total_size();
    const Item* last = item.is_elastic() ? &item : item.ends_with;
    if (last == nullptr || table_.layout().options().odo == Odo::Max) return full_end;
    const Extent& extent = frame_.extent(*last);
    if (extent.culprits[0] != nullptr) throw unmeasurable(extent.culprits[0]->describe(0));
    return full_end - extent.shifts[0];
  }

  const Item* view_in_use(const Item& storage) {
    const layout::Shape& shape = table_.shape();
    if (const layout::StorageRules* rules = shape.rules_of(storage)) {
      const uint32_t choice = frame_.choices(*rules)[0];
      if (choice < rules->rules.size()) return rules->rules[choice].view;
    }
    for (const Item* view : storage.views) {
      if (shape.is_chosen(*view) && !shape.has_rule(*view)) return view;
    }
    return nullptr;
  }

  const Table& table_;
  Frame frame_;
  std::optional<FieldReader> length_field_;
  uint32_t length_field_end_ = 0;
  uint32_t start_ = 0;
  uint32_t length_ = 0;
};

}  // namespace

records::Measure make_measure(const Table& table) {
  return [measurer = std::make_shared<Measurer>(table)](Bytes bytes) {
    return measurer->measure(bytes);
  };
}

}  // namespace cobol_fdw::scan
