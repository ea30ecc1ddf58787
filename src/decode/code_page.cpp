#include "cobol_fdw/decode/code_page.hpp"

#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <map>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/decoder.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::FieldKind;

constexpr std::string_view kWideSpace = "\u3000";

CodePage::Kind kind_of(const UConverter* converter) {
  if (ucnv_getMaxCharSize(converter) == 1) return CodePage::Kind::SingleByte;
  switch (ucnv_getType(converter)) {
    case UCNV_EBCDIC_STATEFUL:
      return CodePage::Kind::Shifted;
    case UCNV_DBCS:
      return CodePage::Kind::DoubleByte;
    default:
      return CodePage::Kind::MultiByte;
  }
}

std::optional<std::string> encode_double_bytes(std::string_view text, const CodePage& page) {
  std::string widened;
  for (const char c : text) widened += c == ' ' ? kWideSpace : std::string_view(&c, 1);
  auto bytes = page.from_utf8(widened);
  if (!bytes || bytes->empty() || page.kind != CodePage::Kind::Shifted) return bytes;
  const bool is_one_run =
      bytes->front() == CodePage::kShiftOut && bytes->find(CodePage::kShiftIn) == bytes->size() - 1;
  if (!is_one_run) return std::nullopt;
  return bytes->substr(1, bytes->size() - 2);
}

}  // namespace

const CodePage& CodePage::named(std::string_view encoding) {
  static std::map<std::string, CodePage> pages;
  const std::string name(encoding);
  return pages.try_emplace(name, name).first->second;
}

const CodePage& CodePage::of(const layout::Field& field, const std::string& encoding) {
  if (field.kind == FieldKind::National || field.national) {
    return named(field.little_endian ? "UTF-16LE" : "UTF-16BE");
  }
  return field.kind == FieldKind::Utf8 ? named("UTF-8") : named(encoding);
}

CodePage::CodePage(const std::string& encoding)
    : name(encoding), ebcdic(is_ebcdic(encoding)), converter_(open_converter(encoding)) {
  kind = kind_of(converter_.get());
  has_double_bytes = kind != Kind::SingleByte &&
                     (kind != Kind::MultiByte || ucnv_getType(converter_.get()) == UCNV_MBCS);
  space = ebcdic ? "\x40" : from_utf8(" ").value_or(" ");
  for (int byte = 0; byte < 256; ++byte) add_byte(byte);
  has_plain_text = ascii[0] == ' ' && ascii[static_cast<uint8_t>(space[0])] == ' ' &&
                   std::count(ascii.begin(), ascii.end(), ' ') == 2;
  if (kind == Kind::DoubleByte) numerals = named(ebcdic ? "cp037" : "ascii").numerals;
  if (ebcdic) numerals[kEbcdicCurrency] = '$';
}

void CodePage::add_byte(uint8_t byte) {
  Character& character = characters[byte];
  std::u16string units;
  if (to_utf16({&byte, 1}, units) && units.size() == 1) {
    numerals[byte] = Numerals::numeral(units[0]);
    const UChar unit = units[0] == 0 ? u' ' : units[0];
    U8_APPEND_UNSAFE(character.utf8, character.size, unit);
  }
  ascii[byte] = character.size == 1 ? character.utf8[0] : kNotAscii;
  if (ascii[byte] != (byte == 0 ? ' ' : std::min(byte, kNotAscii))) extends_ascii = false;
}

bool CodePage::to_utf16(Bytes bytes, std::u16string& out) const {
  out.resize(2 * bytes.size() + 1);
  UErrorCode status = U_ZERO_ERROR;
  const int32_t size = ucnv_toUChars(converter_.get(), out.data(), out.size(),
                                     as_text(bytes).data(), bytes.size(), &status);
  out.resize(U_SUCCESS(status) ? size : 0);
  return U_SUCCESS(status);
}

std::optional<std::string> CodePage::from_utf8(std::string_view text) const {
  UErrorCode status = U_ZERO_ERROR;
  std::u16string units(text.size() + 1, 0);
  int32_t count = 0;
  u_strFromUTF8(units.data(), units.size(), &count, text.data(), text.size(), &status);
  std::string bytes(UCNV_GET_MAX_BYTES_FOR_STRING(count, ucnv_getMaxCharSize(converter_.get())), 0);
  const int32_t size =
      ucnv_fromUChars(converter_.get(), bytes.data(), bytes.size(), units.data(), count, &status);
  if (U_FAILURE(status)) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

bool CodePage::takes_any_bytes() const {
  return kind == Kind::SingleByte &&
         std::ranges::all_of(characters, [](Character character) { return character.size > 0; });
}

bool CodePage::is_printable(Bytes bytes) const {
  std::u16string units;
  return to_utf16(bytes, units) && units.find_first_not_of(u'\0') != units.npos &&
         std::none_of(units.begin(), units.end(), [](char16_t unit) {
           return unit != 0 && unit != u'\t' && u_charType(unit) == U_CONTROL_CHAR;
         });
}

std::optional<uint8_t> foreign_space(const layout::Field& field, const std::string& encoding) {
  if (field.kind != FieldKind::National && !field.national) return std::nullopt;
  const CodePage& page = CodePage::named(encoding);
  // Two ASCII spaces are a dagger, which a field of one character may well hold.
  if (page.space.size() != 1 || (!page.ebcdic && field.size == 2)) return std::nullopt;
  return page.space[0];
}

void check_nsymbol(const layout::Field& field, const std::string& encoding) {
  if (!field.needs_nsymbol || field.kind != FieldKind::National) return;
  if (!CodePage::named(encoding).has_double_bytes) return;
  throw Error(ErrorKind::OptionValue,
              concat("a PIC N field has two readings in encoding ", quote(encoding)))
      .with_detail("It holds UTF-16 or the encoding's double-byte text, as the compiler was told.")
      .with_hint("Set the option nsymbol to 'national' for UTF-16, or to 'dbcs'.");
}

std::string spelling_of(Bytes bytes, const std::string& encoding, size_t most) {
  const std::string_view shown = as_text(bytes).substr(0, most);
  const IcuConverter converter = open_converter(encoding);
  UErrorCode status = U_ZERO_ERROR;
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_SUBSTITUTE, nullptr, nullptr, nullptr,
                      &status);
  icu::UnicodeString text(shown.data(), static_cast<int32_t>(shown.size()), converter.get(),
                          status);
  for (int32_t i = 0; i < text.length(); ++i) {
    const bool prints = U16_IS_SURROGATE(text[i]) || (u_isprint(text[i]) && text[i] != u'\uFFFD');
    if (!prints) text.setCharAt(i, u'.');
  }
  std::string spelling;
  text.toUTF8String(spelling);
  return shown.size() < bytes.size() ? spelling + "..." : spelling;
}

char Numerals::numeral(int32_t code_point) {
  if (code_point < CodePage::kNotAscii) return static_cast<char>(code_point);
  return u_charType(code_point) == U_CURRENCY_SYMBOL ? '$' : '\0';
}

std::optional<std::string> encode_text(std::string_view text, const layout::Field& field,
                                       const std::string& encoding) {
  check_nsymbol(field, encoding);
  const CodePage& page = CodePage::of(field, encoding);
  const bool is_wide = field.kind == FieldKind::Dbcs || page.kind == CodePage::Kind::DoubleByte;
  return is_wide ? encode_double_bytes(text, page) : page.from_utf8(text);
}

std::string encoded_space(const layout::Field& field, const std::string& encoding) {
  const CodePage& page = CodePage::of(field, encoding);
  if (field.kind != FieldKind::Dbcs) return page.space;
  return encode_double_bytes(" ", page).value_or(page.space + page.space);
}

}  // namespace cobol_fdw::decode
