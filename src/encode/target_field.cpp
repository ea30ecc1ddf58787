#include "cobol_fdw/encode/target_field.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/decode/adapters.hpp"

namespace cobol_fdw::encode {
namespace {

using copybook::Literal;
using copybook::Relation;
using layout::Item;
using layout::Role;

// The simplest way to make a condition true, and to make it false if that is known.
struct Witness {
  copybook::Reference subject;
  Literal if_true;
  std::optional<Literal> if_false = {};
};

std::optional<Witness> witness_of(const copybook::Condition& condition,
                                  const layout::Layout& layout) {
  using Kind = copybook::Condition::Kind;
  if (condition.kind == Kind::Or) return witness_of(condition.operands.front(), layout);
  if (condition.kind == Kind::Name) {
    return Witness{
        condition.subject,
        layout.resolve(condition.subject, "option \"null_when\"").entry->values.at(0).low};
  }
  const auto* object = std::get_if<Literal>(&condition.object);
  if (condition.kind != Kind::Comparison || object == nullptr || condition.subject.substring)
    return std::nullopt;
  if (holds(condition.relation, 0)) return Witness{condition.subject, *object};
  Literal other{Literal::Kind::Bytes, "\xFF", {}, true};
  if (object->kind == Literal::Kind::Number) {
    other = *object;
    other.number.unscaled += condition.relation == Relation::Greater ? 1 : -1;
  } else if (condition.relation != Relation::NotEqual) {
    return std::nullopt;
  }
  return Witness{condition.subject, other, *object};
}

TargetField make_target(GivenColumn& given, const BatchPlan& plan, Placement& places,
                        const Conventions& conventions, Speller& speller) {
  check_interrupts();
  const table::Column& column = *given.column;
  const Item& item = *column.origin.address.item;
  if (!item.in_record) {
    throw Error(ErrorKind::NotSupported,
                concat("column ", quote(column.name), " is no part of a record"));
  }
  TargetField target{given, Encoder(column, conventions, speller),
                     Site(places.batch, column.origin.address, column.field), plan.path_to(item)};
  Counter* counter = plan.counter_of(*item.owner);
  if (counter != nullptr && item.role != Role::Condition && item.owner->role == Role::Elementary) {
    // As in a scan, a column that shows a padded VARCHAR's bytes shows all of them.
    const bool obeys_length =
        item.owner->size_varies() ||
        (!column.options.picture && (!decode::is_verbatim(column.type, column.options.values) ||
                                     item.field.kind == layout::FieldKind::Raw));
    if (counter->field == item.owner) target.counter = counter;
    if (item.length_prefix != nullptr && obeys_length) target.length = counter;
  }
  return target;
}

void add_indicators(TargetField& target, const table::Table& table, Placement& places,
                    Initializer& initializer, const Conventions& conventions) {
  const table::Column& column = target.column();
  const auto add = [&](const Item& item, std::span<const uint32_t> subscripts, Filling if_null,
                       std::optional<Filling> if_present) {
    Occurrences occurrences(places.batch, column.origin.address);
    scan::FieldRef ref{layout::address_of(item, subscripts, occurrences.address()), item.field};
    if (ref.address.free_levels() > 0) return;
    target.indicators.push_back({Site(places.batch, std::move(occurrences), std::move(ref)), &item,
                                 std::move(if_null), std::move(if_present)});
  };
  const Item& item = target.item();
  if (item.null_indicator != nullptr && item.role == Role::Elementary) {
    add(*item.null_indicator, {}, {0xFF}, Filling{0});
    return;
  }
  if (!column.options.null_when) return;
  const auto witness =
      witness_of(copybook::parse_condition(*column.options.null_when, "null_when"), table.layout());
  if (!witness) return;
  const Item& subject = *table.layout().resolve(witness->subject, "option \"null_when\"").owner;
  const ValueOptions& options = table.value_options();
  std::optional<Filling> if_null = bytes_of(witness->if_true, subject.field, options, conventions);
  if (!if_null || !subject.in_record) return;
  std::optional<Filling> if_present;
  if (&subject != item.owner && subject.children.empty()) {
    if_present = witness->if_false
                     ? bytes_of(*witness->if_false, subject.field, options, conventions)
                     : initializer.of(subject).bytes;
  }
  add(subject, witness->subject.subscripts, std::move(*if_null), std::move(if_present));
}

void find_worked_out_columns(std::deque<TargetField>& targets, const layout::Layout& layout) {
  std::vector<bool> is_indicator(layout.items().size());
  for (const TargetField& target : targets) {
    for (const TargetField::Indicator& indicator : target.indicators) {
      if (indicator.item != target.item().owner) is_indicator[indicator.item->id] = true;
    }
  }
  for (TargetField& target : targets) {
    const Item& item = target.item();
    const auto shares_bytes = [&](const TargetField& other) {
      return &other != &target && overlap(target.column(), other.column());
    };
    const bool is_another_name =
        item.role == Role::Condition || target.column().is_json ||
        (item.role != Role::Elementary && std::ranges::any_of(targets, shares_bytes));
    target.null_gives_nothing =
        is_another_name || item.is_filler() || target.counter != nullptr || is_indicator[item.id];
  }
}

}  // namespace

std::deque<TargetField> make_targets(const table::Table& table, GivenRows& given,
                                     const BatchPlan& plan, Placement& places,
                                     Initializer& initializer, const Conventions& conventions,
                                     Speller& speller) {
  std::deque<TargetField> targets;
  for (GivenColumn& field : given.fields) {
    TargetField& target =
        targets.emplace_back(make_target(field, plan, places, conventions, speller));
    if (target.item().role != Role::Condition && target.counter == nullptr &&
        !target.column().is_json)
      add_indicators(target, table, places, initializer, conventions);
  }
  find_worked_out_columns(targets, table.layout());
  return targets;
}

bool overlap(const table::Column& a, const table::Column& b) {
  const layout::Address& x = a.origin.address;
  const layout::Address& y = b.origin.address;
  if (!is_within(*x.item->owner, *y.item->owner) && !is_within(*y.item->owner, *x.item->owner))
    return false;
  const auto [x_rest, y_rest] = std::ranges::mismatch(x.fixed, y.fixed);
  return (x_rest == x.fixed.end() || y_rest == y.fixed.end()) &&
         x.item->offset < y.item->offset + y.item->field.size &&
         y.item->offset < x.item->offset + x.item->field.size;
}

}  // namespace cobol_fdw::encode
