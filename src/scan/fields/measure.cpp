// The length of a record that has no descriptor.

#include <algorithm>
#include <deque>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/scan/rules/parent_tracker.hpp"
#include "cobol_fdw/table/length_expression.hpp"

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
  // Vector kernels gain nothing on one record at a time.
  explicit Measurer(const table::Table& table)
      : table_(table), batch_(table, decode::Kernels::Scalar) {
    if (const auto& text = table.options().records.length_field) {
      for (const copybook::Reference& name : expression_.emplace(*text).fields())
        add_length_field(name);
    } else if (table.shape().reads_parents()) {
      parents_.emplace(batch_);
    }
  }

  size_t measure(const records::Remainder& rest) {
    if (rest.may_close_file && !expression_ && table_.shape().uses_last() && fits_as_last(rest)) {
      return rest.bytes.size();
    }
    load(rest, false);
    return expression_ ? evaluate(*expression_) : end_of(table_.layout().root());
  }

 private:
  void load(const records::Remainder& rest, bool is_last) {
    const size_t length = std::min<size_t>(rest.bytes.size(), table_.layout().length());
    batch_.load(rest.bytes.first(length), rest.opens_file, is_last);
    if (parents_) parents_->track(rest.opens_file);
  }

  // Whether the record would take all that is left of its file, if it were the last.
  bool fits_as_last(const records::Remainder& rest) try {
    load(rest, true);
    return end_of(table_.layout().root()) == rest.bytes.size();
  } catch (const Error&) {
    return false;
  }

  void add_length_field(const copybook::Reference& name) {
    const Item& item = table::resolve_length_field(table_.layout(), name);
    length_fields_.emplace_back(batch_, FieldRef{{&item}, item.field}, layout::TypeKind::Bigint);
    length_fields_end_ = std::max(length_fields_end_, item.offset + item.field.size);
  }

  size_t evaluate(const table::LengthExpression& expression) {
    if (batch_.lengths()[0] < length_fields_end_) return length_fields_end_;
    const auto invalid = [](const FieldReader& field, std::string reason) {
      return unmeasurable(
                 field.blame(0, {ErrorKind::Framing, "invalid length", std::move(reason), ""}))
          .with_hint("If the field does not count the whole record, set length_adjustment.");
    };
    operands_.clear();
    for (FieldReader& field : length_fields_) {
      const decode::Values& values = field.read(batch_.rows(), {});
      if (is_fault(values.status[0])) throw unmeasurable(field.describe(0));
      if (values.status[0] != decode::Status::Ok) throw invalid(field, "It is blank.");
      operands_.push_back(values.integers[0]);
    }
    const std::optional<int64_t> length =
        expression.evaluate(operands_, table_.options().records.length_adjustment);
    if (!length) throw invalid(length_fields_.front(), "The length is too large to be worked out.");
    if (*length >= length_fields_end_) return *length;
    throw invalid(length_fields_.front(),
                  concat("A record of ", *length, " bytes would not hold the field itself."));
  }

  // Only the views at the end of a record decide its length; others keep their storage's size.
  uint32_t end_of(const Item& item) {
    if (!ends_with_last_item(item)) return own_end(item);
    const Item& storage = *item.children.back()->storage;
    if (!storage.has_alternatives()) return end_of(storage);
    if (const Item* view = view_in_use(storage)) return end_of(*view);

    const bool has_rules = table_.shape().rules_of(storage) != nullptr;
    if (!has_rules && item.parent != nullptr) return own_end(item);
    const uint32_t end = end_of(storage);
    for (const Item* view : storage.views) {
      if (end_of(*view) == end) continue;
      throw unmeasurable()
          .with_detail(concat("The views of ", quote(storage.name()),
                              " differ in length, and no rule says which this record uses."))
          .with_evidence(concat("It begins with ", hex_excerpt(batch_.raw().record(0)), "."))
          .with_hint("Give every type of record a view in the option rules.");
    }
    return end;
  }

  uint32_t own_end(const Item& item) {
    const Item* last = item.last_to_shrink();
    const BadCounter bad_counter =
        last != nullptr ? batch_.counts(*last).bad_counter(0) : BadCounter();
    if (bad_counter) throw unmeasurable(bad_counter.describe());
    return end_in_record(batch_, item, 0);
  }

  const Item* view_in_use(const Item& storage) {
    const table::Shape& shape = table_.shape();
    if (const table::StorageRules* rules = shape.rules_of(storage)) {
      const uint32_t choice = batch_.choices(*rules)[0];
      if (choice < rules->rules.size()) return rules->rules[choice].view;
    }
    for (const Item* view : storage.views) {
      if (shape.is_chosen(*view) && !shape.has_rule(*view)) return view;
    }
    return nullptr;
  }

  const table::Table& table_;
  RecordBatch batch_;
  std::optional<ParentTracker> parents_;
  std::optional<table::LengthExpression> expression_;
  std::deque<FieldReader> length_fields_;
  uint32_t length_fields_end_ = 0;
  std::vector<int64_t> operands_;
};

}  // namespace

records::Measure make_measure(const table::Table& table) {
  return [measurer = std::make_shared<Measurer>(table)](const records::Remainder& rest) {
    return measurer->measure(rest);
  };
}

}  // namespace cobol_fdw::scan
