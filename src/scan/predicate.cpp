// Binds a condition's names to places, and joins its comparisons.

#include "cobol_fdw/scan/predicate.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {
namespace {

using copybook::Condition;
using Kind = Condition::Kind;

class Junction final : public Predicate {
 public:
  Junction(Kind kind, std::vector<std::unique_ptr<Predicate>> operands)
      : kind_(kind), operands_(std::move(operands)) {}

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
  std::vector<std::unique_ptr<Predicate>> operands_;
  std::vector<uint8_t> result_;
};

Error unsuitable(const ConditionScope& scope, const layout::Item& item, std::string_view what) {
  return {ErrorKind::OptionValue,
          concat(scope.asker, " names ", quote(item.name()), ", which ", what)};
}

layout::Address address_in(const copybook::Reference& reference, const ConditionScope& scope) {
  const layout::Item& item = scope.frame.table().layout().resolve(reference, scope.asker);
  layout::Address address = layout::address_of(item, reference.subscripts, scope.context);
  if (address.free_levels() > 0)
    throw unsuitable(scope, item, "is in a table and needs subscripts");
  return address;
}

Place place_in(const copybook::Reference& reference, const ConditionScope& scope) {
  Place place{address_in(reference, scope), {}};
  const layout::Item& item = *place.address.item;
  if (item.role == layout::Role::Condition) {
    throw unsuitable(scope, item, "is a level 88 name and cannot be compared");
  }
  place.field = item.field;
  if (!reference.substring) return place;

  // Part of a field is text, whatever the whole is.
  const bool is_double_byte =
      item.field.kind == layout::FieldKind::National || item.field.kind == layout::FieldKind::Dbcs;
  const uint64_t unit = is_double_byte ? 2 : 1;
  const uint64_t characters = item.field.size / unit;
  const uint64_t first = reference.substring->start - uint64_t{1};
  const uint64_t count = reference.substring->length.value_or(characters - first);
  if (first >= characters || count == 0 || first + count > characters) {
    throw unsuitable(scope, item, concat("has only ", count_of(characters, "character")));
  }
  place.displacement = first * unit;
  place.field = {};
  place.field.kind = item.field.is_text() ? item.field.kind : layout::FieldKind::Text;
  place.field.size = count * unit;
  return place;
}

// What a field is compared with: if it is no name, then most likely a text without its quotes.
Place object_in(const copybook::Reference& reference, const ConditionScope& scope) {
  try {
    return place_in(reference, scope);
  } catch (Error& error) {
    if (scope.frame.table().layout().matches(reference).empty()) {
      error.hint = concat("To compare with text, put it in quotes. ", error.hint);
    }
    throw;
  }
}

// A level 88 name's comparisons have a known subject, even where its own name is ambiguous.
std::unique_ptr<Predicate> bind(const Condition& condition, const ConditionScope& scope,
                                const Place* known_subject) {
  check_interrupts();
  const auto noted = [&](const Place& place) {
    if (scope.places_read != nullptr) scope.places_read->push_back(place);
    return place;
  };
  const auto subject = [&] {
    return noted(known_subject != nullptr ? *known_subject : place_in(condition.subject, scope));
  };
  switch (condition.kind) {
    case Kind::Name:
      return make_predicate(address_in(condition.subject, scope), scope);
    case Kind::IsNumeric:
      return make_numeric_test(subject(), scope);
    case Kind::Comparison:
      if (const auto* other = std::get_if<copybook::Reference>(&condition.object)) {
        return make_comparison(subject(), condition.relation, noted(object_in(*other, scope)),
                               scope);
      }
      return make_comparison(subject(), condition.relation,
                             std::get<copybook::Literal>(condition.object), scope);
    default:
      std::vector<std::unique_ptr<Predicate>> operands;
      operands.reserve(condition.operands.size());
      for (const Condition& operand : condition.operands) {
        operands.push_back(bind(operand, scope, known_subject));
      }
      return std::make_unique<Junction>(condition.kind, std::move(operands));
  }
}

}  // namespace

std::unique_ptr<Predicate> make_predicate(const Condition& condition, const ConditionScope& scope) {
  return bind(condition, scope, nullptr);
}

std::unique_ptr<Predicate> make_predicate(const layout::Address& name,
                                          const ConditionScope& scope) {
  const layout::Item& item = *name.item;
  if (item.role != layout::Role::Condition) {
    throw unsuitable(scope, item, "is not a level 88 name")
        .with_hint(concat("Compare it with a value, as in ", item.name(), " = 'A'."));
  }
  const Place subject{layout::address_of(*item.parent, {}, name), item.field};
  return bind(copybook::condition_of(item.entry->values, {}), scope, &subject);
}

}  // namespace cobol_fdw::scan
