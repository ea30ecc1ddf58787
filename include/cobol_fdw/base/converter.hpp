#pragma once

#include <unicode/ucnv.h>

#include <memory>
#include <string>

namespace cobol_fdw {

using IcuConverter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

// Opens ICU's converter for an encoding. It reports bad bytes and unmappable characters, where
// ICU's default is to substitute. Throws for a name that ICU does not know.
IcuConverter open_converter(const std::string& encoding);

// Whether digits and spaces are EBCDIC's in this encoding; otherwise they count as ASCII's.
bool is_ebcdic(const std::string& encoding);

}  // namespace cobol_fdw
