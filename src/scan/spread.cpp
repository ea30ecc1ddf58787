#include "cobol_fdw/scan/spread.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Form;
using decode::Status;

// Last first, so that no value is overwritten before it has moved.
template <typename Value>
void move_apart(std::vector<Value>& values, size_t present, std::span<const Status> located) {
  if (values.size() < located.size()) values.resize(located.size());
  Value* data = values.data();
  for (size_t row = located.size(); row-- > 0;) {
    const bool is_present = located[row] == Status::Ok;
    present -= static_cast<size_t>(is_present);
    const Value choices[] = {Value{}, data[present]};  // no branch to mispredict
    data[row] = choices[static_cast<size_t>(is_present)];
  }
}

}  // namespace

void spread(decode::Values& values, std::span<const Status> located) {
  switch (values.form) {
    case Form::Integer:
    case Form::Opaque:
      move_apart(values.integers, values.count, located);
      break;
    case Form::Wide:
      move_apart(values.wides, values.count, located);
      break;
    case Form::Float:
      move_apart(values.floats, values.count, located);
      break;
    case Form::Text:
      move_apart(values.texts, values.count, located);
      break;
  }
  if (values.all_ok) {
    values.status.assign(located.begin(), located.end());
  } else {
    move_apart(values.status, values.count, located);
    for (size_t row = 0; row < located.size(); ++row) {
      if (located[row] != Status::Ok) values.status[row] = located[row];
    }
  }
  values.count = located.size();
  values.all_ok = false;
}

}  // namespace cobol_fdw::scan
