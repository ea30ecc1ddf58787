#include "cobol_fdw/query/copying.hpp"

#include <algorithm>

namespace cobol_fdw::query {

using decode::Form;
using decode::Status;
using decode::Values;

size_t append_values(Values& values, size_t count) {
  const size_t first = values.count;
  const size_t end = values.count += count;
  const auto grow = [end](auto& vector) {
    if (vector.size() < end) vector.resize(end + end / 4);
  };
  grow(values.status);
  with_vector(values, grow);
  std::fill_n(values.status.data() + first, count, Status::Ok);
  return first;
}

void append_rows(const Values& from, std::span<const uint32_t> rows, Values& to) {
  const size_t first = append_values(to, rows.size());
  const auto gather = [&](const auto& source, auto& target) {
    std::ranges::transform(rows, target.data() + first,
                           [values = source.data()](uint32_t row) { return values[row]; });
  };
  if (to.form == Form::Text) {
    to.all_ascii &= from.all_ascii;
    copy_texts(to, first, [rows, heap = from.heap.data(), texts = from.texts.data()](size_t i) {
      return std::string_view(heap + texts[rows[i]].offset, texts[rows[i]].size);
    });
  } else if (to.form == Form::Float) {
    gather(from.floats, to.floats);
  } else if (to.form != Form::Wide) {
    gather(from.integers, to.integers);
  } else if (from.form == Form::Wide) {
    gather(from.wides, to.wides);
  } else {
    gather(from.integers, to.wides);
  }
  if (from.all_ok) return;
  gather(from.status, to.status);
  to.all_ok = false;
}

const Values& in_form(const Values& values, Form form, Values& spare) {
  if (values.form == form) return values;
  spare.reset(Form::Wide, values.count, values.scale);
  spare.all_ok = values.all_ok;
  std::copy_n(values.status.begin(), values.count, spare.status.begin());
  std::copy_n(values.integers.begin(), values.count, spare.wides.begin());
  return spare;
}

size_t bytes_of(const Values& values) {
  const size_t each = values.form == Form::Wide ? sizeof(Int128) : sizeof(int64_t);
  return values.count * (sizeof(Status) + each) + values.heap_used;
}

}  // namespace cobol_fdw::query
