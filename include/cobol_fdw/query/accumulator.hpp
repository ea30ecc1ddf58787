#pragma once

#include "cobol_fdw/query/server.hpp"

namespace cobol_fdw::query {

struct Aggregate {
  enum class Kind { Count, Sum, Min, Max, CountDistinct };

  Kind kind = Kind::Count;
  const Expression* argument = nullptr;  // none for count(*)
  uint32_t collation = 0;
};

// An exact sum: low + carries * 2^128.
struct Sum {
  Int128 low = 0;
  int64_t carries = 0;
};

// The running results of one aggregate, for each group.
class Accumulator {
 public:
  Accumulator(Aggregate::Kind kind, const ExpressionType& type, Collation collation);

  void clear();
  void resize(size_t group_count);
  size_t memory() const;

  // Without `groups`, all the rows belong to the first group.
  void add(const Result& result, size_t row_count, std::span<const uint32_t> groups);

  int scale() const { return type_.scale; }
  uint64_t nulls(size_t group) const { return group < nulls_.size() ? nulls_[group] : 0; }
  Sum exact_sum(size_t group) const;
  double float_sum(size_t group) const { return floats_[group]; }
  // The most decimal places that any of the values showed.
  int display_scale(size_t group) const {
    return type_.display_varies ? display_scales_[group] : type_.display_scale;
  }

  // The least or greatest value of each group.
  void extremes(decode::Values& out) const;

 private:
  template <typename GroupOf>
  void add_rows(const Result& result, size_t row_count, GroupOf group_of);
  template <typename GroupOf>
  void add_to_sums(const decode::Values& values, size_t row_count, GroupOf group_of);
  template <typename GroupOf>
  void add_to_extremes(const decode::Values& values, size_t row_count, GroupOf group_of);
  void add_to_extreme(const decode::Values& values, size_t row, size_t group);

  Aggregate::Kind kind_;
  ExpressionType type_;
  Collation collation_;
  size_t size_ = 0;

  // Each is used only where the aggregate and its type need it. The first two stay empty until a
  // NULL or a Wide value comes.
  std::vector<uint64_t> nulls_;
  std::vector<int64_t> carries_;
  std::vector<Int128> exact_;
  std::vector<double> floats_;
  std::vector<std::string> texts_;
  std::vector<uint8_t> has_extreme_;
  std::vector<uint8_t> display_scales_;
  size_t text_bytes_ = 0;
};

}  // namespace cobol_fdw::query
