#include "cobol_fdw/table/length_expression.hpp"

#include <array>
#include <charconv>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/scanner.hpp"
#include "cobol_fdw/table/rules.hpp"

namespace cobol_fdw::table {
namespace {

// The expression is worked out for every record, on a stack of this size.
constexpr size_t kMaxOperands = 64;

}  // namespace

class LengthExpression::Parser {
 public:
  Parser(std::string_view text, LengthExpression& expression)
      : text_(text), scanner_(text, "record_length_field"), expression_(expression) {}

  void parse() {
    sum(0);
    if (!scanner_.at_end()) throw scanner_.expected("+, -, * or the end");
    if (expression_.fields_.empty()) {
      throw scanner_.error("no field is named")
          .with_hint("Records of one length are read by record_format 'fb' with record_length.");
    }
  }

 private:
  void sum(size_t depth) {
    product(depth);
    for (;;) {
      const bool adds = scanner_.accept_symbol("+");
      if (!adds && !scanner_.accept_symbol("-")) return;
      product(depth);
      expression_.steps_.push_back({adds ? Operation::Add : Operation::Subtract});
    }
  }

  void product(size_t depth) {
    factor(depth);
    while (scanner_.accept_symbol("*")) {
      factor(depth);
      expression_.steps_.push_back({Operation::Multiply});
    }
  }

  void factor(size_t depth) {
    if (depth > kMaxConditionDepth) throw too_large(kMaxConditionDepth, "levels");
    if (scanner_.accept_symbol("(")) {
      sum(depth + 1);
      if (!scanner_.accept_symbol(")")) throw scanner_.expected("a closing parenthesis");
    } else if (scanner_.accept_symbol("+")) {
      factor(depth + 1);
    } else if (scanner_.accept_symbol("-")) {
      add_operand({Operation::Integer, 0});
      factor(depth + 1);
      expression_.steps_.push_back({Operation::Subtract});
    } else if (const auto integer = accept_integer()) {
      add_operand({Operation::Integer, *integer});
    } else {
      add_operand({Operation::Field});
      expression_.fields_.push_back(scanner_.reference());
    }
  }

  // A name may begin with digits, and holds any hyphen that touches it.
  std::optional<int64_t> accept_integer() {
    const std::string_view rest = text_.substr(scanner_.mark());
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (digits.empty() || !scanner_.accept_word(digits)) return std::nullopt;
    int64_t integer = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), integer).ec != std::errc()) {
      throw scanner_.error("integer is out of range");
    }
    return integer;
  }

  void add_operand(Step step) {
    if (++operands_ > kMaxOperands) throw too_large(kMaxOperands, "operands");
    expression_.steps_.push_back(step);
  }

  Error too_large(size_t limit, std::string_view what) const {
    return scanner_.error(concat("expression has more than ", limit, " ", what),
                          ErrorKind::LimitExceeded);
  }

  std::string_view text_;
  copybook::Scanner scanner_;
  LengthExpression& expression_;
  size_t operands_ = 0;
};

LengthExpression::LengthExpression(std::string_view text) {
  Parser(text, *this).parse();
}

std::optional<int64_t> LengthExpression::evaluate(std::span<const int64_t> values,
                                                  int64_t adjustment) const {
  std::array<int64_t, kMaxOperands> stack;
  size_t depth = 0;
  size_t field = 0;
  for (const auto [operation, integer] : steps_) {
    if (operation == Operation::Integer || operation == Operation::Field) {
      stack[depth++] = operation == Operation::Field ? values[field++] : integer;
      continue;
    }
    const int64_t right = stack[--depth];
    int64_t& left = stack[depth - 1];
    const bool overflows = operation == Operation::Add ? __builtin_add_overflow(left, right, &left)
                           : operation == Operation::Subtract
                               ? __builtin_sub_overflow(left, right, &left)
                               : __builtin_mul_overflow(left, right, &left);
    if (overflows) return std::nullopt;
  }
  int64_t length = 0;
  if (__builtin_add_overflow(stack[0], adjustment, &length)) return std::nullopt;
  return length;
}

const layout::Item& resolve_length_field(const layout::Layout& layout,
                                         const copybook::Reference& name) {
  const layout::Item& item = resolve_option(layout, name, "record_length_field");
  if (item.role != layout::Role::Elementary || !item.field.is_decimal() || item.field.scale > 0 ||
      item.occurs_item != nullptr || item.slides_with != nullptr) {
    throw unsuitable("record_length_field", item, "is not a whole number at a fixed offset");
  }
  return item;
}

}  // namespace cobol_fdw::table
