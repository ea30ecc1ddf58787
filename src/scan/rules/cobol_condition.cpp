// Binds a condition's names to fields, and joins its comparisons.

#include "cobol_fdw/scan/rules/cobol_condition.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/fields/expansion.hpp"
#include "cobol_fdw/scan/rules/comparisons.hpp"
#include "cobol_fdw/scan/rules/parent_tracker.hpp"

namespace cobol_fdw::scan {
namespace {

using copybook::Condition;
using Kind = Condition::Kind;
using Conditions = std::vector<std::unique_ptr<CobolCondition>>;

class Junction final : public CobolCondition {
 public:
  Junction(Kind kind, Conditions operands) : kind_(kind), operands_(std::move(operands)) {}

  Mask test(const Rows& rows) override {
    const bool is_and = kind_ == Kind::And;
    result_.assign(rows.size(), static_cast<uint8_t>(is_and));
    for (const auto& operand : operands_) {
      check_interrupts();
      const Mask mask = operand->test(rows);
      for (size_t i = 0; i < mask.size(); ++i) {
        result_[i] = is_and ? result_[i] & mask[i] : result_[i] | mask[i];
      }
    }
    if (kind_ == Kind::Not) {
      for (uint8_t& row : result_) row ^= 1;
    }
    return result_;
  }

 private:
  Kind kind_;
  Conditions operands_;
  std::vector<uint8_t> result_;
};

class AtFilePlace final : public CobolCondition {
 public:
  AtFilePlace(const RecordBatch& batch, table::FilePlace which) : batch_(batch), which_(which) {}

  Mask test(const Rows& rows) override {
    result_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t record = rows.records[i];
      result_[i] =
          which_ == table::FilePlace::First ? batch_.is_first(record) : batch_.is_last(record);
    }
    return result_;
  }

 private:
  const RecordBatch& batch_;
  table::FilePlace which_;
  std::vector<uint8_t> result_;
};

class AnyElement final : public CobolCondition {
 public:
  AnyElement(RecordBatch& batch, const layout::Address& address,
             std::unique_ptr<CobolCondition> test, bool holds_for_bad_counter)
      : expansion_(batch, address),
        test_(std::move(test)),
        holds_for_bad_counter_(holds_for_bad_counter) {}

  Mask test(const Rows& rows) override {
    expansion_.start(rows, {});
    result_.resize(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      result_[row] = holds_for_bad_counter_ && is_fault(expansion_.status(row));
    }
    size_t next_row = 0;
    size_t left = 0;  // of the elements of the row before that
    for (Rows elements;
         test_ != nullptr && !(elements = expansion_.next(records::kMaxBatchRecords)).empty();) {
      check_interrupts();
      for (const uint8_t holds : test_->test(elements)) {
        while (left == 0) left = expansion_.element_count(next_row++);
        result_[next_row - 1] |= holds;
        --left;
      }
    }
    return result_;
  }

 private:
  Expansion expansion_;
  std::unique_ptr<CobolCondition> test_;
  bool holds_for_bad_counter_;
  std::vector<uint8_t> result_;
};

Error unsuitable(const ConditionScope& scope, const layout::Item& item, std::string_view what) {
  return {ErrorKind::OptionValue,
          concat(scope.asker, " names ", quote(item.name()), ", which ", what)};
}

Error only_in_rules(const ConditionScope& scope, std::string_view words) {
  return {ErrorKind::OptionValue, concat(scope.asker, " says ", words, ", which only a rule can")};
}

// The parent from which OF PARENT reads a field.
TrackedParent* parent_for(const layout::Item& item, const ConditionScope& scope) {
  const table::Shape& shape = scope.batch.table().shape();
  if (scope.ruled == nullptr) throw only_in_rules(scope, "OF PARENT");
  const std::optional<size_t> index = shape.parent_holding(item);
  if (!index) {
    throw unsuitable(scope, item, "is not a field of a parent")
        .with_hint("For OF PARENT, name the field's view in the option parent.");
  }
  // A parent's record is kept with its choices of views, but not with those of each element.
  const layout::Item& above = *scope.ruled->parent;
  if (shape.parent_holding(above) &&
      (above.occurs_item != nullptr || shape.is_optional(*scope.ruled))) {
    throw table::unsuitable("rules", *scope.ruled,
                            "is in a table of a parent and cannot depend on another record");
  }
  return &(*scope.batch.parents)[*index];
}

// The whole of the item that a name means, which may be a level 88 name.
FieldRef whole_ref(const copybook::Reference& reference, const ConditionScope& scope) {
  const layout::Layout& layout = scope.batch.table().layout();
  const table::RuleName name = table::rule_name(layout, reference);
  const layout::Item& item = layout.resolve(name.reference, scope.asker);
  const layout::Address context =
      name.is_of_parent ? layout::Address{&layout.root()} : scope.context;
  FieldRef ref{layout::address_of(item, reference.subscripts, context), item.field};
  if (name.is_of_parent) ref.parent = parent_for(item, scope);

  const std::vector<const layout::Item*> tables = layout::occurs_items_of(item);
  for (size_t level = ref.address.bound_levels(); level < tables.size(); ++level) {
    if (!tables[level]->may_be_optional())
      throw unsuitable(scope, item, "is in a table and needs subscripts");
    ref.address.fixed.push_back(0);
  }
  return ref;
}

FieldRef ref_in(const copybook::Reference& reference, const ConditionScope& scope) {
  FieldRef ref = whole_ref(reference, scope);
  const layout::Item& item = *ref.address.item;
  if (item.role == layout::Role::Condition) {
    throw unsuitable(scope, item, "is a level 88 name and cannot be compared");
  }
  if (!reference.substring) return ref;

  // Part of a field is text, whatever the whole is.
  const uint64_t unit = layout::character_size(item.field);
  const uint64_t characters = item.field.size / unit;
  const uint64_t first = reference.substring->start - uint64_t{1};
  const uint64_t count = reference.substring->length.value_or(characters - first);
  if (first >= characters || count == 0 || first + count > characters) {
    throw unsuitable(scope, item, concat("has only ", count_of(characters, "character")));
  }
  ref.displacement = first * unit;
  ref.field = {};
  ref.field.kind = item.field.is_text() ? item.field.kind : layout::FieldKind::Text;
  ref.field.size = count * unit;
  return ref;
}

// Resolves what a field is compared with. An unknown name is most likely a text without its quotes.
FieldRef object_in(const copybook::Reference& reference, const ConditionScope& scope) {
  try {
    return ref_in(reference, scope);
  } catch (Error& error) {
    const layout::Layout& layout = scope.batch.table().layout();
    if (layout.matches(table::rule_name(layout, reference).reference).empty()) {
      error.hint = concat("To compare with text, put it in quotes.", error.hint.empty() ? "" : " ",
                          error.hint);
    }
    throw;
  }
}

// Refuses a sign test on text. Bytes compare without a sign, so a null indicator of X'FF' would
// never be negative.
void check_sign_test(const Condition& condition, const FieldRef& subject,
                     const ConditionScope& scope) {
  const auto* literal = std::get_if<copybook::Literal>(&condition.object);
  const bool is_negative = literal != nullptr && literal->kind == copybook::Literal::Kind::Number &&
                           literal->number.unscaled < 0;
  if (!(condition.tests_sign || is_negative) || subject.field.is_decimal() ||
      subject.field.is_float())
    return;
  const std::string_view name = subject.address.item->name();
  throw Error(ErrorKind::OptionValue,
              concat(scope.asker, " tests the sign of ", quote(name), ", which is not a number"))
      .with_hint(concat("For a null indicator, write ", name,
                        " NOT = LOW-VALUE. To compare with text, put it in quotes."));
}

// Whether a test reads a parent, in a batch whose records have none.
bool lacks_parent(const Condition& test, const ConditionScope& scope) {
  return scope.batch.parents == nullptr &&
         table::says_of_parent(scope.batch.table().layout(), test);
}

std::unique_ptr<CobolCondition> bind(const Condition& condition, const ConditionScope& scope,
                                     const FieldRef* known_subject);

std::unique_ptr<CobolCondition> bind_name(FieldRef name, const ConditionScope& scope) {
  const layout::Item& item = *name.address.item;
  if (item.role != layout::Role::Condition) {
    throw unsuitable(scope, item, "is not a level 88 name")
        .with_hint(concat("Compare it with a value, as in ", item.name(), " = 'A'."));
  }
  name.address = layout::address_of(*item.parent, {}, name.address);
  return bind(copybook::condition_of(item.entry->values, {}), scope, &name);
}

// A level 88 name's comparisons have a known subject, even where its own name is ambiguous.
std::unique_ptr<CobolCondition> bind_test(const Condition& test, const ConditionScope& scope,
                                          const FieldRef* known_subject) {
  if (const auto which = table::file_place(scope.batch.table().layout(), test)) {
    if (scope.ruled == nullptr) throw only_in_rules(scope, test.subject.name);
    return std::make_unique<AtFilePlace>(scope.batch, *which);
  }
  if (test.kind == Kind::Name) return bind_name(whole_ref(test.subject, scope), scope);

  const auto noted = [&](const FieldRef& ref) {
    if (scope.refs_read != nullptr) scope.refs_read->push_back(ref);
    return ref;
  };
  const FieldRef subject =
      noted(known_subject != nullptr ? *known_subject : ref_in(test.subject, scope));
  if (test.kind == Kind::IsNumeric) return make_numeric_test(subject, scope);
  if (const auto* other = std::get_if<copybook::Reference>(&test.object)) {
    return make_comparison(subject, test.relation, noted(object_in(*other, scope)), scope);
  }
  if (known_subject == nullptr) check_sign_test(test, subject, scope);
  return make_comparison(subject, test.relation, std::get<copybook::Literal>(test.object), scope);
}

std::unique_ptr<CobolCondition> bind(const Condition& condition, const ConditionScope& scope,
                                     const FieldRef* known_subject) {
  check_interrupts();
  if (condition.kind != Kind::Not && condition.kind != Kind::And && condition.kind != Kind::Or) {
    // An OR of nothing never holds.
    if (scope.ruled != nullptr && lacks_parent(condition, scope))
      return std::make_unique<Junction>(Kind::Or, Conditions());
    return bind_test(condition, scope, known_subject);
  }
  Conditions operands;
  operands.reserve(condition.operands.size());
  for (const Condition& operand : condition.operands) {
    operands.push_back(bind(operand, scope, known_subject));
  }
  return std::make_unique<Junction>(condition.kind, std::move(operands));
}

}  // namespace

ConditionScope rule_scope(RecordBatch& batch, const layout::Item& ruled,
                          const layout::Address& context, std::vector<FieldRef>& refs_read) {
  return {batch, context, batch.table().value_options(), "option \"rules\"", &refs_read, &ruled};
}

std::unique_ptr<CobolCondition> make_condition(const Condition& condition,
                                               const ConditionScope& scope) {
  return bind(condition, scope, nullptr);
}

std::unique_ptr<CobolCondition> make_condition(const layout::Address& name,
                                               const ConditionScope& scope) {
  return bind_name({name, name.item->field}, scope);
}

std::unique_ptr<CobolCondition> any_element(RecordBatch& batch, const layout::Address& address,
                                            std::unique_ptr<CobolCondition> test,
                                            bool holds_for_bad_counter) {
  return std::make_unique<AnyElement>(batch, address, std::move(test), holds_for_bad_counter);
}

}  // namespace cobol_fdw::scan
