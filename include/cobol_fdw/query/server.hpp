#pragma once

#include <functional>
#include <string>
#include <variant>

#include "cobol_fdw/query/expression.hpp"

namespace cobol_fdw::query {

// A constant in the units of an exact type: the greatest such number that is not above it.
struct Threshold {
  Int128 floor = 0;
  bool is_exact = true;
};

// Of a number as PostgreSQL prints a numeric, for values with this scale.
Threshold threshold_of(std::string_view number, int scale);

// NULL, or a constant for the forms Integer and Wide, Float, or Text.
using Constant = std::variant<std::monostate, Threshold, double, std::string>;

// The order of two texts under a collation. Unset, it is that of their bytes.
using Collation = std::function<int(std::string_view, std::string_view)>;

// The values of an expression for the rows of a batch.
struct Result {
  const decode::Values* values = nullptr;
  std::span<const uint8_t> display_scales = {};  // by row, where the type's varies
};

// The results of a call, which grow a value at a time.
struct CallResults {
  decode::Values values;
  std::vector<uint8_t> display_scales;
  std::vector<uint8_t> is_unfit;  // for the type's form and scale, as NaN is
};

// What expressions leave to the server. Any of this may throw the server's own errors.
class Server {
 public:
  virtual ~Server() = default;

  // Whether taking an operand's value can neither fail nor cost anything.
  virtual bool is_at_hand(const Expression& operand) = 0;

  // An operand's value in the units of a type or, if it is an array, its elements. A NULL array
  // gives one NULL.
  virtual std::vector<Constant> evaluate(const Expression& operand, const ExpressionType& type) = 0;

  // Makes a call for some rows of the batch, and adds the results to `out`.
  virtual void call(const Expression& call, std::span<const uint32_t> rows, CallResults& out) = 0;

  virtual Collation collation(uint32_t id) = 0;
  virtual std::function<bool(std::string_view)> like(std::string_view pattern,
                                                     uint32_t collation) = 0;
};

}  // namespace cobol_fdw::query
