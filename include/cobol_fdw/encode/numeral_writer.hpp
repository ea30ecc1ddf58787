#pragma once

#include <array>

#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/encode/bits.hpp"

namespace cobol_fdw::encode {

// Writes a number's ASCII characters in a field's encoding. It is the inverse of decode::Numerals.
class NumeralWriter {
 public:
  NumeralWriter(const layout::Field& field, const std::string& encoding)
      : is_national_(field.national), is_little_endian_(field.little_endian) {
    const decode::CodePage& page = decode::CodePage::named(is_national_ ? "ascii" : encoding);
    for (int byte = 255; byte > 0; --byte) bytes_[page.numerals[byte]] = byte;
    bytes_['$'] = page.ebcdic ? decode::CodePage::kEbcdicCurrency : '$';
  }

  // GnuCOBOL gives some fields more positions than characters, and those get spaces.
  void put(std::string_view characters, Room room) const {
    for (size_t i = 0; i < room.size(); ++i)
      room[i] = bytes_[i < characters.size() ? characters[i] : ' '];
    if (is_national_) widen(room, is_little_endian_);
  }

 private:
  bool is_national_;
  bool is_little_endian_;
  std::array<uint8_t, 128> bytes_ = {};
};

}  // namespace cobol_fdw::encode
