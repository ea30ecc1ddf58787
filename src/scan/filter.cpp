#include "cobol_fdw/scan/filter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cobol_fdw/scan/column_reader.hpp"

namespace cobol_fdw::scan {
namespace {

using copybook::Relation;
using decode::Form;
using decode::Status;
using decode::Values;

// Beyond every value, which has at most 39 digits, and yet safe to step past.
constexpr Int128 kAboveAll = std::numeric_limits<Int128>::max() - 1;

// A condition on one column, which is NULL where that is. `test` is told whether to set the rows
// where it holds, or those where it does not.
template <typename Test>
class ColumnFilter final : public Filter {
 public:
  ColumnFilter(const ColumnReader& column, Test test) : column_(column), test_(std::move(test)) {}

  void test(bool outcome, std::span<uint8_t> rows) override {
    const Values& values = column_.values();
    test_(values, outcome, rows);
    if (values.all_ok) return;
    const Status* status = values.status.data();
    for (size_t i = 0; i < rows.size(); ++i) rows[i] &= status[i] == Status::Ok;
  }

 private:
  const ColumnReader& column_;
  Test test_;
};

template <typename Test>
FilterPtr column_filter(const ColumnReader& column, Test test) {
  return std::make_unique<ColumnFilter<Test>>(column, std::move(test));
}

template <typename Value, typename Holds>
void test_each(const std::vector<Value>& values, bool outcome, std::span<uint8_t> rows,
               Holds holds) {
  const Value* data = values.data();
  const size_t count = rows.size();
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) rows[i] = holds(data[i]);
  if (outcome) return;
  for (uint8_t& row : rows) row ^= 1;
}

template <typename Holds>
FilterPtr float_filter(const ColumnReader& column, Holds holds) {
  return column_filter(column, [holds](const Values& values, bool outcome, auto rows) {
    test_each(values.floats, outcome, rows, std::cref(holds));
  });
}

template <typename Holds>
FilterPtr text_filter(const ColumnReader& column, Holds holds) {
  return column_filter(column, [holds](const Values& values, bool outcome, auto rows) {
    const char* heap = values.heap.data();
    test_each(values.texts, outcome, rows, [&holds, heap](decode::TextSpan text) {
      return holds(std::string_view(heap + text.offset, text.size));
    });
  });
}

FilterPtr range_filter(const ColumnReader& column, Int128 low, Int128 high) {
  using Limits = std::numeric_limits<int64_t>;
  return column_filter(column, [low, high](const Values& values, bool outcome, auto rows) {
    if (values.form == Form::Wide) {
      test_each(values.wides, outcome, rows, [=](Int128 v) { return (v >= low) & (v <= high); });
    } else if (low > high || low > Limits::max() || high < Limits::min()) {
      std::fill(rows.begin(), rows.end(), !outcome);
    } else {
      const auto first = static_cast<uint64_t>(std::max<Int128>(low, Limits::min()));
      const auto width = static_cast<uint64_t>(std::min<Int128>(high, Limits::max())) - first;
      test_each(values.integers, outcome, rows,
                [=](int64_t v) { return static_cast<uint64_t>(v) - first <= width; });
    }
  });
}

FilterPtr exact_filter(const ColumnReader& column, Relation relation, Threshold threshold) {
  constexpr Int128 kLeast = std::numeric_limits<Int128>::min();
  constexpr Int128 kMost = std::numeric_limits<Int128>::max();
  const Int128 floor = threshold.floor;
  const Int128 ceiling = threshold.is_exact ? floor : floor + 1;
  switch (relation) {
    case Relation::Equal:
      return range_filter(column, ceiling, floor);
    case Relation::NotEqual:
      return not_filter(range_filter(column, ceiling, floor));
    case Relation::Less:
      return not_filter(range_filter(column, ceiling, kMost));
    case Relation::LessOrEqual:
      return range_filter(column, kLeast, floor);
    case Relation::Greater:
      return not_filter(range_filter(column, kLeast, floor));
    case Relation::GreaterOrEqual:
      break;
  }
  return range_filter(column, ceiling, kMost);
}

// Tells whether decoded texts begin with some bytes. Their first word nearly always settles it.
class Prefix {
 public:
  explicit Prefix(std::string_view bytes) : bytes_(bytes) {
    const size_t size = std::min(bytes_.size(), sizeof(word_));
    std::memcpy(&word_, bytes_.data(), size);
    std::memset(&mask_, 0xFF, size);
  }

  bool begins(std::string_view text) const { return matches(text, text.size() >= bytes_.size()); }
  bool equals(std::string_view text) const { return matches(text, text.size() == bytes_.size()); }

 private:
  bool matches(std::string_view text, bool size_suits) const {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof(word));
    const bool may_match = size_suits & ((word & mask_) == word_);
    return bytes_.size() <= sizeof(word) ? may_match : may_match && text.starts_with(bytes_);
  }

  std::string bytes_;
  uint64_t word_ = 0;
  uint64_t mask_ = 0;
};

FilterPtr text_comparison(const ColumnReader& column, Relation relation, const std::string& text,
                          const Collation& collation) {
  if (relation == Relation::Equal || relation == Relation::NotEqual) {
    FilterPtr equal = text_filter(
        column, [prefix = Prefix(text)](std::string_view value) { return prefix.equals(value); });
    return relation == Relation::Equal ? std::move(equal) : not_filter(std::move(equal));
  }
  return text_filter(column, [=](std::string_view value) {
    return holds(relation, collation ? collation(value, text) : value.compare(text));
  });
}

// Of the constants that hold a T, in order.
template <typename T, typename Less>
std::vector<T> sorted(const std::vector<Constant>& constants, Less less) {
  std::vector<T> values;
  for (const Constant& constant : constants) {
    if (const T* value = std::get_if<T>(&constant)) values.push_back(*value);
  }
  std::sort(values.begin(), values.end(), less);
  return values;
}

FilterPtr set_filter(const ColumnReader& column, const std::vector<Constant>& constants) {
  const auto float_less = [](double a, double b) { return compare_floats(a, b) < 0; };
  if (auto set = sorted<double>(constants, float_less); !set.empty()) {
    return float_filter(column, [set = std::move(set), float_less](double value) {
      return std::binary_search(set.begin(), set.end(), value, float_less);
    });
  }
  if (auto set = sorted<std::string>(constants, std::less()); !set.empty()) {
    return text_filter(column, [set = std::move(set)](std::string_view value) {
      return std::binary_search(set.begin(), set.end(), value, std::less());
    });
  }
  std::vector<Int128> set;
  for (const Constant& constant : constants) {
    const auto* number = std::get_if<Threshold>(&constant);
    if (number != nullptr && number->is_exact) set.push_back(number->floor);
  }
  std::sort(set.begin(), set.end());
  return column_filter(column, [set = std::move(set)](const Values& values, bool outcome,
                                                      auto rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = std::binary_search(set.begin(), set.end(), values.decimal(i).unscaled) == outcome;
    }
  });
}

class IsNull final : public Filter {
 public:
  explicit IsNull(const ColumnReader& column) : column_(column) {}

  void test(bool outcome, std::span<uint8_t> rows) override {
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = column_.is_null(i) == outcome;
  }

 private:
  const ColumnReader& column_;
};

class Not final : public Filter {
 public:
  explicit Not(FilterPtr operand) : operand_(std::move(operand)) {}

  void test(bool outcome, std::span<uint8_t> rows) override { operand_->test(!outcome, rows); }

 private:
  FilterPtr operand_;
};

// AND is true where all its operands are, and false where any is; OR is the reverse.
class Junction final : public Filter {
 public:
  Junction(bool unanimous_outcome, std::vector<FilterPtr> operands)
      : unanimous_outcome_(unanimous_outcome), operands_(std::move(operands)) {}

  void test(bool outcome, std::span<uint8_t> rows) override {
    const bool needs_all = outcome == unanimous_outcome_;
    std::fill(rows.begin(), rows.end(), needs_all);
    scratch_.resize(rows.size());
    const uint8_t* found = scratch_.data();
    for (const FilterPtr& operand : operands_) {
      operand->test(outcome, scratch_);
      for (size_t i = 0; i < rows.size(); ++i) {
        rows[i] = needs_all ? rows[i] & found[i] : rows[i] | found[i];
      }
    }
  }

 private:
  bool unanimous_outcome_;
  std::vector<FilterPtr> operands_;
  std::vector<uint8_t> scratch_;
};

class Unknown final : public Filter {
 public:
  void test(bool /*outcome*/, std::span<uint8_t> rows) override {
    std::fill(rows.begin(), rows.end(), 0);
  }
};

}  // namespace

Threshold threshold_of(std::string_view number, int scale) {
  const bool is_negative = number.starts_with('-');
  if (is_negative) number.remove_prefix(1);
  const Threshold beyond{is_negative ? -kAboveAll - 2 : kAboveAll, false};
  if (number == "NaN" || number == "Infinity") return beyond;

  const std::string_view whole = number.substr(0, number.find('.'));
  std::string fraction(number.substr(std::min(whole.size() + 1, number.size())));
  const bool is_exact = fraction.find_first_not_of('0', scale) == std::string::npos;
  fraction.resize(scale, '0');

  Int128 magnitude = 0;
  for (const char digit : std::string(whole) + fraction) {
    if (magnitude > (kAboveAll - (digit - '0')) / 10) return beyond;
    magnitude = magnitude * 10 + (digit - '0');
  }
  return {is_negative ? -magnitude - (is_exact ? 0 : 1) : magnitude, is_exact};
}

int compare_floats(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return int{std::isnan(a)} - int{std::isnan(b)};
  return int{a > b} - int{a < b};
}

FilterPtr compare_filter(const ColumnReader& column, Relation relation, const Constant& constant,
                         const Collation& collation) {
  if (const auto* number = std::get_if<Threshold>(&constant)) {
    return exact_filter(column, relation, *number);
  }
  if (const auto* text = std::get_if<std::string>(&constant)) {
    return text_comparison(column, relation, *text, collation);
  }
  if (const auto* number = std::get_if<double>(&constant)) {
    return float_filter(column, [relation, other = *number](double value) {
      return holds(relation, compare_floats(value, other));
    });
  }
  return unknown_filter();
}

FilterPtr in_filter(const ColumnReader& column, const std::vector<Constant>& constants) {
  // A few passes without branches beat a search.
  constexpr size_t kFewConstants = 8;
  const bool is_few = constants.size() <= kFewConstants;
  std::vector<FilterPtr> choices;
  bool has_value = false;
  bool has_null = false;
  for (const Constant& constant : constants) {
    const bool is_null = std::holds_alternative<std::monostate>(constant);
    (is_null ? has_null : has_value) = true;
    if (is_few && !is_null)
      choices.push_back(compare_filter(column, Relation::Equal, constant, {}));
  }
  if (!is_few && has_value) choices.push_back(set_filter(column, constants));
  if (has_null) choices.push_back(unknown_filter());
  return or_filter(std::move(choices));
}

FilterPtr prefix_filter(const ColumnReader& column, std::string_view prefix) {
  return text_filter(
      column, [start = Prefix(prefix)](std::string_view value) { return start.begins(value); });
}

FilterPtr match_filter(const ColumnReader& column, std::function<bool(std::string_view)> matches) {
  return text_filter(column, std::move(matches));
}

FilterPtr is_null_filter(const ColumnReader& column) {
  return std::make_unique<IsNull>(column);
}

FilterPtr not_filter(FilterPtr operand) {
  return std::make_unique<Not>(std::move(operand));
}

FilterPtr and_filter(std::vector<FilterPtr> operands) {
  return std::make_unique<Junction>(true, std::move(operands));
}

FilterPtr or_filter(std::vector<FilterPtr> operands) {
  return std::make_unique<Junction>(false, std::move(operands));
}

FilterPtr unknown_filter() {
  return std::make_unique<Unknown>();
}

}  // namespace cobol_fdw::scan
