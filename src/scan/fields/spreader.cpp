#include "cobol_fdw/scan/fields/spreader.hpp"

#include <cstring>

namespace cobol_fdw::scan {

namespace {

using decode::Form;
using decode::Status;

template <typename Value>
void scatter(std::vector<Value>& values, std::vector<Value>& spare, size_t count,
             std::span<const uint32_t> present) {
  if (spare.size() < count) spare.resize(count);
  Value* to = spare.data();
  const Value* from = values.data();
  std::memset(static_cast<void*>(to), 0, count * sizeof(Value));
  const size_t found = present.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < found; ++i) to[present[i]] = from[i];
  values.swap(spare);
}

}  // namespace

void Spreader::spread(decode::Values& values, std::span<const uint32_t> present,
                      std::span<const Status> located) {
  const size_t count = located.size();
  switch (values.form) {
    case Form::Integer:
    case Form::Opaque:
      scatter(values.integers, spare_.integers, count, present);
      break;
    case Form::Wide:
      scatter(values.wides, spare_.wides, count, present);
      break;
    case Form::Float:
      scatter(values.floats, spare_.floats, count, present);
      break;
    case Form::Text:
      scatter(values.texts, spare_.texts, count, present);
      break;
  }
  spare_.status.assign(located.begin(), located.end());
  for (size_t i = 0; !values.all_ok && i < present.size(); ++i) {
    spare_.status[present[i]] = values.status[i];
  }
  values.status.swap(spare_.status);
  values.count = count;
  values.all_ok = false;
}

}  // namespace cobol_fdw::scan
