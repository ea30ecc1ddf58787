#include "cobol_fdw/table/control.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/scanner.hpp"

namespace cobol_fdw::table {
namespace {

using copybook::Reference;
using layout::Address;
using layout::Item;

constexpr std::string_view kOption = "control";

struct WrittenTotal {
  Reference promise;
  bool is_count = false;
  std::vector<Reference> terms;
};

std::vector<WrittenTotal> parse(std::string_view text) {
  copybook::Scanner scanner(text, kOption);
  const auto expect = [&](std::string_view symbol, std::string_view what) {
    if (!scanner.accept_symbol(symbol)) throw scanner.expected(what);
  };
  std::vector<WrittenTotal> totals;
  do {
    WrittenTotal& total = totals.emplace_back();
    total.promise = scanner.reference();
    expect("=", "an equals sign");
    total.is_count = scanner.accept_word("COUNT");
    if (!total.is_count && !scanner.accept_word("SUM")) throw scanner.expected("COUNT or SUM");
    expect("(", "an opening parenthesis");
    do {
      total.terms.push_back(scanner.reference());
    } while (scanner.accept_symbol(","));
    expect(")", "a comma or a closing parenthesis");
    if (!scanner.at_end()) expect(";", "a semicolon");
  } while (!scanner.at_end());
  return totals;
}

// A total is only as good as the rules that say which records hold its items.
void check_has_rule(const Item& item, const Shape& shape) {
  const Item* doubtful = nullptr;
  for (const Item* at = item.owner; at != nullptr; at = at->parent) {
    if (shape.has_rule(*at)) return;
    if (!at->has_alternatives()) continue;
    const bool rivals_have_rules = shape.rules_of(*at) != nullptr;
    if (rivals_have_rules || at->storage == shape.unruled_storage(item)) doubtful = at;
    if (rivals_have_rules) break;
  }
  if (doubtful == nullptr) return;
  throw unsuitable(kOption, item, doubtful == &item ? "has no rule" : "is in a view without a rule")
      .with_hint(concat("Say in the option rules when ", doubtful->name(), " is in use."));
}

Address resolve(const Reference& reference, const layout::Layout& layout, const Shape& shape) {
  const Item& item = layout.resolve(reference, concat("option ", quote(kOption)));
  if (item.role == layout::Role::Condition) throw unsuitable(kOption, item, "is a level 88 name");
  if (reference.substring) throw unsuitable(kOption, item, "cannot be read in part here");
  check_has_rule(item, shape);
  return address_of(item, reference.subscripts, {&layout.root()});
}

}  // namespace

void check_control_syntax(std::string_view text) {
  parse(text);
}

std::vector<ControlTotal> resolve_control(std::string_view text, const layout::Layout& layout,
                                          const Shape& shape) {
  std::vector<ControlTotal> totals;
  for (const WrittenTotal& written : parse(text)) {
    ControlTotal total{resolve(written.promise, layout, shape), written.is_count, {}};
    if (total.promise.free_levels() > 0) {
      throw unsuitable(kOption, *total.promise.item, "is in a table")
          .with_hint("Give the subscripts of the element that holds the total.");
    }
    for (const Reference& term : written.terms) {
      const Item& item = *total.terms.emplace_back(resolve(term, layout, shape)).item;
      if (total.is_count && item.occurs_item != nullptr) {
        throw unsuitable(kOption, item, "is in a table")
            .with_hint("COUNT counts records. To count elements, take the SUM of their counter.");
      }
    }
    totals.push_back(std::move(total));
  }
  return totals;
}

}  // namespace cobol_fdw::table
