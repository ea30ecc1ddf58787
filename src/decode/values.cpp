#include "cobol_fdw/decode/values.hpp"

#include <algorithm>
#include <limits>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::decode {
namespace {

template <typename Element>
void grow(std::vector<Element>& vector, size_t size) {
  if (vector.size() < size) vector.resize(size);
}

}  // namespace

void Values::reset(Form new_form, size_t new_count, int new_scale) {
  form = new_form;
  count = new_count;
  scale = new_scale;
  all_ok = true;
  all_ascii = true;
  has_headers = false;
  heap_used = 0;
  grow(status, count);
  std::fill_n(status.begin(), count, Status::Ok);
  switch (form) {
    case Form::Integer:
    case Form::Opaque:
      // Kernels store whole vectors.
      return grow(integers, count + kMaxLanes);
    case Form::Wide:
      return grow(wides, count);
    case Form::Float:
      return grow(floats, count);
    case Form::Text:
      grow(heap, kBufferMargin);
      return grow(texts, count + kMaxLanes);
  }
}

void Values::mark(size_t row, Status new_status) {
  all_ok = false;
  status[row] = new_status;
  switch (form) {
    case Form::Integer:
    case Form::Opaque:
      integers[row] = 0;
      break;
    case Form::Wide:
      wides[row] = 0;
      break;
    case Form::Float:
      floats[row] = 0;
      break;
    case Form::Text:
      texts[row] = {};
      break;
  }
}

void Values::set_text(size_t row, std::string_view text) {
  all_ascii = all_ascii && std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; });
  std::copy(text.begin(), text.end(), begin_text(text.size()));
  end_text(row, text.size());
}

void Values::grow_heap(size_t size) {
  if (size > std::numeric_limits<uint32_t>::max()) {
    throw Error(ErrorKind::LimitExceeded, "one column's texts exceed 4 GiB in a batch of rows");
  }
  grow(heap, size + kBufferMargin);
}

}  // namespace cobol_fdw::decode
