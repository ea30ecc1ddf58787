#include "cobol_fdw/query/spill.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/query/copying.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Values;

// What a chunk holds of a column, ahead of its values.
struct Heading {
  uint32_t count;
  uint32_t heap_used;
  uint32_t all_ok;
};

// Calls a function with each stretch of memory that holds a column's values, and its size.
void for_each_part(Values& values, auto function) {
  if (!values.all_ok) function(values.status.data(), values.count);
  if (values.heap_used > 0) function(values.heap.data(), values.heap_used);
  with_vector(values,
              [&](auto& vector) { function(vector.data(), values.count * sizeof(vector[0])); });
}

}  // namespace

Spill::Spill(SpillFile& file, std::vector<ExpressionType> columns, size_t key_count,
             size_t memory_limit)
    : file_(file),
      types_(std::move(columns)),
      key_count_(key_count),
      fan_out_(std::clamp<size_t>(memory_limit / (4 << 10), 4, 64)),
      chunk_bytes_(std::clamp<size_t>(memory_limit / fan_out_, 4 << 10, 64 << 10)),
      widened_(key_count),
      batch_(types_.size()) {
  for (const Values& values : batch_) batch_columns_.push_back(&values);
}

void Spill::add(ValueColumns columns, std::span<const uint32_t> numbers) {
  if (std::ranges::find(numbers, kNoNumber) == numbers.end()) return;
  const size_t row_count = numbers.size();
  while (outputs_.size() < fan_out_) {
    Partition& output = outputs_.emplace_back(Partition{input_.depth + 1});
    for (const ExpressionType& type : types_) {
      output.unwritten.emplace_back().reset(type.form, 0, type.scale);
    }
  }
  std::vector<const Values*> keys(key_count_);
  for (size_t i = 0; i < key_count_; ++i)
    keys[i] = &in_form(*columns[i], types_[i].form, widened_[i]);
  std::vector<uint32_t> places(row_count);
  hash_rows(keys, input_.depth, places);

  // A counting sort brings the rows of each partition together, and the others last.
  std::vector<uint32_t> starts(fan_out_ + 1);
  for (size_t row = 0; row < row_count; ++row) {
    const size_t place = places[row] * fan_out_ >> 32;
    ++starts[places[row] = numbers[row] == kNoNumber ? place : fan_out_];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> sorted(row_count);
  for (size_t row = row_count; row-- > 0;) sorted[--starts[places[row]]] = row;

  for (size_t place = 0; place < fan_out_; ++place) {
    const auto rows = std::span(sorted).first(starts[place + 1]).subspan(starts[place]);
    Partition& output = outputs_[place];
    size_t bytes = 0;
    for (size_t i = 0; i < columns.size(); ++i) {
      append_rows(*columns[i], rows, output.unwritten[i]);
      bytes += bytes_of(output.unwritten[i]);
    }
    if (bytes >= chunk_bytes_) write(output);
  }
}

void Spill::write(Partition& partition) {
  if (partition.unwritten.front().count == 0) return;
  buffer_.clear();
  const auto put = [&](const void* from, size_t size) {
    const auto* bytes = static_cast<const char*>(from);
    buffer_.insert(buffer_.end(), bytes, bytes + size);
  };
  for (Values& values : partition.unwritten) {
    const Heading heading{static_cast<uint32_t>(values.count),
                          static_cast<uint32_t>(values.heap_used), values.all_ok};
    put(&heading, sizeof(heading));
    for_each_part(values, put);
    values.reset(values.form, 0, values.scale);
  }
  partition.chunks.push_back({file_.append(buffer_), buffer_.size()});
}

bool Spill::open_partition() {
  for (Partition& output : outputs_) {
    write(output);
    if (!output.chunks.empty()) waiting_.push_back({output.depth, std::move(output.chunks)});
  }
  outputs_.clear();
  if (waiting_.empty()) return false;
  input_ = std::move(waiting_.back());
  waiting_.pop_back();
  return true;
}

ValueColumns Spill::read() {
  check_interrupts();
  buffer_.resize(input_.chunks.back().size);
  file_.read(input_.chunks.back().offset, buffer_);
  input_.chunks.pop_back();

  const char* next = buffer_.data();
  const auto take = [&](void* to, size_t size) {
    std::memcpy(to, next, size);
    next += size;
  };
  for (size_t i = 0; i < batch_.size(); ++i) {
    Heading heading{};
    take(&heading, sizeof(heading));
    Values& values = batch_[i];
    values.reset(types_[i].form, heading.count, types_[i].scale);
    values.grow_heap(values.heap_used = heading.heap_used);
    values.all_ok = heading.all_ok != 0;
    values.all_ascii = false;
    for_each_part(values, take);
  }
  return batch_columns_;
}

}  // namespace cobol_fdw::query
