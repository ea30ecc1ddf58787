#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/layout/field.hpp"

namespace cobol_fdw::decode {

// An encoding, and the tables that ICU yields for its single bytes.
class CodePage {
 public:
  enum class Kind {
    SingleByte,
    Shifted,     // EBCDIC, with double-byte text between shift-out and shift-in
    DoubleByte,  // nothing but pairs
    MultiByte,   // any other, such as UTF-8 or Shift-JIS
  };

  struct Character {
    std::array<char, 4> utf8 = {};
    uint8_t size = 0;  // 0 where the byte is no character by itself
  };

  static constexpr uint8_t kShiftOut = 0x0E;
  static constexpr uint8_t kShiftIn = 0x0F;
  static constexpr uint8_t kNotAscii = 0x80;
  // The currency sign of COBOL programs, whichever character a national code page shows for it.
  static constexpr uint8_t kEbcdicCurrency = 0x5B;

  // Made on first use and kept for the life of the process. Throws for an unknown name.
  static const CodePage& named(std::string_view encoding);

  // The code page of a field's characters, in a file of this encoding.
  static const CodePage& of(const layout::Field& field, const std::string& encoding);

  explicit CodePage(const std::string& encoding);

  // Both conversions fail on anything without a mapping.
  bool to_utf16(Bytes bytes, std::u16string& out) const;
  std::optional<std::string> from_utf8(std::string_view text) const;

  // Whether bytes are nothing but printable characters and padding, and not only low-values.
  bool is_printable(Bytes bytes) const;

  // Whether every byte is a character by itself.
  bool takes_any_bytes() const;

  std::string name;
  Kind kind = Kind::SingleByte;
  bool ebcdic = false;
  bool has_double_bytes = false;  // as the pages for Chinese, Japanese and Korean have
  std::string space;

  // In the next three members, the low-value counts as a space.
  std::array<Character, 256> characters;
  std::array<uint8_t, 256> ascii = {};  // or kNotAscii
  bool extends_ascii = true;            // each ASCII character is its own byte, and no other

  // Whether text can be trimmed and translated a byte at a time, where each is an ASCII character.
  bool has_plain_text = false;

  // What each byte is in an edited number: an ASCII character, with '$' for every currency sign.
  std::array<char, 256> numerals = {};

 private:
  void add_byte(uint8_t byte);

  IcuConverter converter_;  // reset by each use, so it can be shared
};

// Moving spaces to a group fills its UTF-16 fields with the file's own space. Returns that byte for
// a UTF-16 field.
std::optional<uint8_t> foreign_space(const layout::Field& field, const std::string& encoding);

// Throws for a PIC N without a usage, if the file's encoding lets it be read in two ways.
void check_nsymbol(const layout::Field& field, const std::string& encoding);

// The characters of a number that is stored as text, in single bytes or in national units.
class Numerals {
 public:
  Numerals(const layout::Field& field, const std::string& encoding)
      : page_(&CodePage::named(encoding)),
        national_(field.national),
        high_byte_(field.little_endian ? 1 : 0) {}

  char at(const uint8_t* bytes, size_t position) const {
    if (!national_) return page_->numerals[bytes[position]];
    return numeral(bytes[2 * position + high_byte_] << 8 | bytes[2 * position + 1 - high_byte_]);
  }

  const CodePage& page() const { return *page_; }

  static char numeral(int32_t code_point);

 private:
  const CodePage* page_;
  bool national_;
  size_t high_byte_;
};

}  // namespace cobol_fdw::decode
