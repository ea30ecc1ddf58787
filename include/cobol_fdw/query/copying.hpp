#pragma once

#include <cstring>

#include "cobol_fdw/decode/values.hpp"

// Copies values that have been decoded. A fault has taken effect by then, and counts as NULL.
namespace cobol_fdw::query {

// Adds values that are still to be set, and returns the index of the first.
size_t append_values(decode::Values& values, size_t count);

// Adds the values of some rows, in that order. Whole numbers may go from the form Integer to Wide.
void append_rows(const decode::Values& from, std::span<const uint32_t> rows, decode::Values& to);

// Sets the texts from `first` on to those that a function gives for 0, 1 and so on, which lie in
// other heaps. The caller answers for `all_ascii`.
void copy_texts(decode::Values& to, size_t first, auto text_of) {
  // Whole pieces, which reach into the heaps' margins, spare a call for each text.
  constexpr size_t kPiece = 16;
  decode::TextSpan* const spans = to.texts.data() + first;
  size_t end = to.heap_used;
  char* heap = to.heap.data();
  size_t room = to.heap.size();
  for (size_t i = 0, count = to.count - first; i < count; ++i) {
    const std::string_view text = text_of(i);
    const size_t offset = decode::next_text_offset(end);
    end = offset + text.size();
    if (end + kBufferMargin > room) [[unlikely]] {
      to.grow_heap(end + end / 4);
      heap = to.heap.data();
      room = to.heap.size();
    }
    size_t at = 0;
    do {
      std::memcpy(heap + offset + at, text.data() + at, kPiece);
    } while ((at += kPiece) < text.size());
    spans[i] = {static_cast<uint32_t>(offset), static_cast<uint32_t>(text.size())};
  }
  to.heap_used = end;
}

// Arithmetic is narrow in the batches where it can be, but a key must always look the same. The
// result is the values themselves, or `spare`.
const decode::Values& in_form(const decode::Values& values, decode::Form form,
                              decode::Values& spare);

// Roughly the memory that values take.
size_t bytes_of(const decode::Values& values);

// Calls a function with the vector that holds the values of their form.
template <typename Values, typename Function>
void with_vector(Values& values, Function function) {
  switch (values.form) {
    case decode::Form::Text:
      return function(values.texts);
    case decode::Form::Wide:
      return function(values.wides);
    case decode::Form::Float:
      return function(values.floats);
    default:
      return function(values.integers);
  }
}

}  // namespace cobol_fdw::query
