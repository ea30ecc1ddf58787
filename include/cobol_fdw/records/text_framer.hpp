#pragma once

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

// `seems_cr` is whether the file's start has carriage returns and no other line end.
std::unique_ptr<Framer> make_text_framer(const Framing& framing, bool seems_cr);

// In EBCDIC, NL counts as a line feed too.
bool has_line_feed(Bytes bytes, bool ebcdic);

}  // namespace cobol_fdw::records
