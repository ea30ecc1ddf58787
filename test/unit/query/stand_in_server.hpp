#pragma once

#include <stdexcept>

#include "cobol_fdw/query/spill.hpp"
#include "cobol_fdw/query/typing.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::query {

// It holds constants, and knows no functions and no pattern but a prefix.
class StandInServer final : public Server, public SpillFile {
 public:
  Expression operand(std::vector<Constant> value, const ExpressionType& type) {
    operands_.push_back(std::move(value));
    return {Expression::Kind::Operand, type, static_cast<int>(operands_.size() - 1)};
  }

  bool is_at_hand(const Expression&) override { return true; }
  std::vector<Constant> evaluate(const Expression& operand, const ExpressionType&) override {
    return operands_[operand.index];
  }
  void call(const Expression&, std::span<const uint32_t>, CallResults&) override {
    throw std::logic_error("no function is known");
  }
  Collation collation(uint32_t) override { return {}; }
  std::function<bool(std::string_view)> like(std::string_view pattern, uint32_t) override {
    pattern.remove_suffix(1);
    return
        [prefix = std::string(pattern)](std::string_view text) { return text.starts_with(prefix); };
  }

  uint64_t append(std::span<const char> bytes) override {
    spilled.append(bytes.begin(), bytes.end());
    return spilled.size() - bytes.size();
  }
  void read(uint64_t offset, std::span<char> bytes) override {
    spilled.copy(bytes.data(), bytes.size(), offset);
  }

  std::string spilled;

 private:
  std::vector<std::vector<Constant>> operands_;
};

inline Expression column_expression(const table::Column& column, scan::Host& host) {
  const auto [form, scale] = scan::form_of(column, host);
  return {Expression::Kind::Column,
          {column.type.kind, form, scale, scale},
          static_cast<int>(column.index)};
}

}  // namespace cobol_fdw::query
