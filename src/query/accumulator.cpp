#include "cobol_fdw/query/accumulator.hpp"

#include <cmath>
#include <utility>

#include "cobol_fdw/base/error.hpp"

namespace cobol_fdw::query {

using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Aggregate::Kind;

Accumulator::Accumulator(Kind kind, const ExpressionType& type, Collation collation)
    : kind_(kind), type_(type), collation_(std::move(collation)) {}

void Accumulator::clear() {
  resize(0);
  text_bytes_ = 0;
}

void Accumulator::resize(size_t group_count) {
  size_ = group_count;
  if (!nulls_.empty()) nulls_.resize(size_);
  if (!carries_.empty()) carries_.resize(size_);
  if (kind_ == Kind::Count) return;
  if (type_.form == Form::Float) {
    floats_.resize(size_);
  } else if (type_.form == Form::Text) {
    texts_.resize(size_);
  } else {
    exact_.resize(size_);
  }
  if (type_.display_varies) display_scales_.resize(size_);
  if (kind_ != Kind::Sum) has_extreme_.resize(size_);
}

size_t Accumulator::memory() const {
  const auto bytes_of = [](const auto&... vectors) {
    return (... + (vectors.size() * sizeof(vectors[0])));
  };
  return bytes_of(nulls_, exact_, carries_, floats_, texts_, has_extreme_, display_scales_) +
         text_bytes_;
}

void Accumulator::add(const Result& result, size_t row_count, std::span<const uint32_t> groups) {
  if (groups.empty()) {
    add_rows(result, row_count, [](size_t) { return 0; });
  } else {
    add_rows(result, row_count, [groups](size_t row) { return groups[row]; });
  }
}

template <typename GroupOf>
void Accumulator::add_rows(const Result& result, size_t row_count, GroupOf group_of) {
  const Values& values = *result.values;
  const Status* const status = values.status.data();
  if (!values.all_ok) {
    nulls_.resize(size_);
    uint64_t* const nulls = nulls_.data();
    for (size_t row = 0; row < row_count; ++row) nulls[group_of(row)] += status[row] != Status::Ok;
  }
  if (kind_ == Kind::Count) return;
  if (kind_ != Kind::Sum) return add_to_extremes(values, row_count, group_of);

  add_to_sums(values, row_count, group_of);
  for (size_t row = 0; type_.display_varies && row < row_count; ++row) {
    const uint8_t shown = result.display_scales[row] * (status[row] == Status::Ok);
    if (shown > display_scales_[group_of(row)]) display_scales_[group_of(row)] = shown;
  }
}

// A NULL is held as zero, so it needs no test.
template <typename GroupOf>
void Accumulator::add_to_sums(const Values& values, size_t row_count, GroupOf group_of) {
  Int128* const sums = exact_.data();
  if (values.form == Form::Integer && carries_.empty()) {
    const int64_t* const integers = values.integers.data();
#pragma GCC unroll 4
    for (size_t row = 0; row < row_count; ++row) sums[group_of(row)] += integers[row];
  } else if (values.form != Form::Float) {
    carries_.resize(size_);
    for (size_t row = 0; row < row_count; ++row) {
      const size_t group = group_of(row);
      const Int128 number = values.decimal(row).unscaled;
      if (__builtin_add_overflow(sums[group], number, &sums[group])) {
        carries_[group] += number > 0 ? 1 : -1;
      }
    }
  } else {
    for (size_t row = 0; row < row_count; ++row) {
      double& sum = floats_[group_of(row)];
      const double before = std::exchange(sum, sum + values.floats[row]);
      if (std::isinf(sum) && !std::isinf(before) && !std::isinf(values.floats[row])) {
        throw Error(ErrorKind::OutOfRange, "value out of range: overflow");
      }
    }
  }
}

template <typename GroupOf>
void Accumulator::add_to_extremes(const Values& values, size_t row_count, GroupOf group_of) {
  // A new extreme is rare, so whole numbers are first tested in a loop of their own.
  const bool is_narrow = values.form == Form::Integer;
  const bool wants_least = kind_ == Kind::Min;
  for (size_t row = 0; row < row_count; ++row) {
    const Int128* const best = exact_.data();
    const uint8_t* const has_best = has_extreme_.data();
    const int64_t* const integers = values.integers.data();
    for (; is_narrow && row < row_count; ++row) {
      const size_t group = group_of(row);
      if (has_best[group] == 0) break;
      if (wants_least ? integers[row] < best[group] : integers[row] > best[group]) break;
    }
    if (row < row_count && values.status[row] == Status::Ok) {
      add_to_extreme(values, row, group_of(row));
    }
  }
}

inline void Accumulator::add_to_extreme(const Values& values, size_t row, size_t group) {
  const bool is_first = std::exchange(has_extreme_[group], 1) == 0;
  const bool wants_least = kind_ == Kind::Min;
  const auto wins = [&](int order) { return is_first || (wants_least ? order < 0 : order > 0); };

  if (values.form == Form::Float) {
    if (wins(compare_floats(values.floats[row], floats_[group])))
      floats_[group] = values.floats[row];
  } else if (values.form == Form::Text) {
    const std::string_view text = values.text(row);
    std::string& best = texts_[group];
    if (!wins(collation_ ? collation_(text, best) : text.compare(best))) return;
    text_bytes_ += text.size() - best.size();
    best = text;
  } else {
    const Int128 number = values.decimal(row).unscaled;
    if (wins(int{number > exact_[group]} - int{number < exact_[group]})) exact_[group] = number;
  }
}

Sum Accumulator::exact_sum(size_t group) const {
  return {exact_[group], group < carries_.size() ? carries_[group] : 0};
}

void Accumulator::extremes(Values& out) const {
  out.reset(type_.form, size_, type_.scale);
  for (size_t group = 0; group < size_; ++group) {
    if (has_extreme_[group] == 0) {
      out.mark(group, Status::Null);
    } else if (type_.form == Form::Float) {
      out.floats[group] = floats_[group];
    } else if (type_.form == Form::Text) {
      out.set_text(group, texts_[group]);
    } else if (type_.form == Form::Wide) {
      out.wides[group] = exact_[group];
    } else {
      out.integers[group] = static_cast<int64_t>(exact_[group]);
    }
  }
}

}  // namespace cobol_fdw::query
