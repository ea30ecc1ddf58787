#pragma once

#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::decode {

enum class PlainText {
  All,
  // The reference must still see to rows of low-values, and to those whose text has a byte that
  // is not ASCII.
  Most,
  None,  // this CPU has no kernel
};

// The vector kernel for text in which each byte is an ASCII character, in a page that has
// plain text. `out` has been reset.
PlainText read_plain_text(const CodePage& page, Trim trim, size_t field_size, const Cells& cells,
                          Values& out);

}  // namespace cobol_fdw::decode
