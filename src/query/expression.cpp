#include "cobol_fdw/query/expression.hpp"

#include <set>

#include "cobol_fdw/base/limits.hpp"

namespace cobol_fdw::query {
namespace {

using Kind = Expression::Kind;

// Calls a function with each member that is a number, in a fixed order.
template <typename Node, typename Function>
void visit_numbers(Node& node, Function function) {
  function(node.kind);
  function(node.type.kind);
  function(node.type.form);
  function(node.type.scale);
  function(node.type.display_scale);
  function(node.type.display_varies);
  function(node.type.digits);
  function(node.index);
  function(node.relation);
  function(node.collation);
  function(node.cannot_fail);
  function(node.shortcut.kind);
  function(node.shortcut.skipped);
  function(node.shortcut.taken);
}

}  // namespace

std::vector<size_t> Expression::columns() const {
  std::set<size_t> found;
  contains([&](const Expression& part) {
    if (part.kind == Kind::Column) found.insert(part.index);
    return false;
  });
  return {found.begin(), found.end()};
}

bool may_raise(const Expression& expression) {
  return expression.contains([](const Expression& part) {
    if (part.kind == Kind::Divide || part.kind == Kind::Modulo) return part.index == 0;
    if (part.kind == Kind::Convert && part.index > 0) return true;
    if (part.kind == Kind::Period) return false;
    return (part.is_call() && !part.cannot_fail) ||
           (part.is_arithmetic() && part.type.kind != layout::TypeKind::Numeric);
  });
}

bool stays_in_range(const Expression& expression) {
  return !expression.contains([](const Expression& part) {
    return (part.is_call() || part.is_arithmetic()) && part.type.form == decode::Form::Wide &&
           part.type.digits > kMaxDigits;
  });
}

void flatten(const Expression& expression, std::vector<int>& out) {
  visit_numbers(expression, [&](auto number) { out.push_back(static_cast<int>(number)); });
  out.push_back(static_cast<int>(expression.arguments.size()));
  for (const Expression& argument : expression.arguments) flatten(argument, out);
}

Expression unflatten(std::span<const int>& words) {
  const auto take = [&]<typename Number>(Number& number) {
    number = static_cast<Number>(words.front());
    words = words.subspan(1);
  };
  Expression expression;
  visit_numbers(expression, take);
  size_t count = 0;
  for (take(count); count > 0; --count) expression.arguments.push_back(unflatten(words));
  return expression;
}

}  // namespace cobol_fdw::query
