#pragma once

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

constexpr uint8_t kControlZ = 0x1A;
constexpr uint8_t kEbcdicControlZ = 0x3F;
constexpr uint8_t kEbcdicNewLine = 0x15;
constexpr uint8_t kEbcdicLineFeed = 0x25;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// `seems_cr` is whether the file's start has carriage returns and no other line end.
std::unique_ptr<Framer> make_text_framer(const Framing& framing, bool seems_cr);

// In EBCDIC, NL counts as a line feed too.
bool has_line_feed(Bytes bytes, bool ebcdic);

}  // namespace cobol_fdw::records
