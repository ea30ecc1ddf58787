#include "cobol_fdw/copybook/words.hpp"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "cobol_fdw/base/bytes.hpp"

namespace cobol_fdw::copybook {
namespace {

template <typename Meaning>
struct Spelling {
  std::string_view word;
  Meaning meaning;
};

constexpr Spelling<Clause> kClauses[] = {
    {"PIC", Clause::Picture},
    {"PICTURE", Clause::Picture},
    {"USAGE", Clause::Usage},
    {"GROUP-USAGE", Clause::Usage},
    {"VALUE", Clause::Value},
    {"VALUES", Clause::Value},
    {"REDEFINES", Clause::Redefines},
    {"OCCURS", Clause::Occurs},
    {"DEPENDING", Clause::Depending},
    {"ASCENDING", Clause::Key},
    {"DESCENDING", Clause::Key},
    {"INDEXED", Clause::Indexed},
    {"SIGN", Clause::Sign},
    {"LEADING", Clause::Sign},
    {"TRAILING", Clause::Sign},
    {"SYNC", Clause::Synchronized},
    {"SYNCHRONIZED", Clause::Synchronized},
    {"SYNCHRONISED", Clause::Synchronized},
    {"JUST", Clause::Justified},
    {"JUSTIFIED", Clause::Justified},
    {"BLANK", Clause::BlankWhenZero},
    {"BYTE-LENGTH", Clause::ByteLength},
    {"DATE", Clause::DateFormat},
    {"DYNAMIC", Clause::Dynamic},
    {"IS", Clause::Is},
    {"EXTERNAL", Clause::Scope},
    {"GLOBAL", Clause::Scope},
    {"VOLATILE", Clause::Scope},
    {"TYPE", Clause::Type},
    {"TYPEDEF", Clause::Typedef},
};

constexpr Spelling<Usage> kUsages[] = {
    {"DISPLAY", Usage::Display},       {"BINARY", Usage::Binary},
    {"PACKED-DECIMAL", Usage::Packed}, {"NATIONAL", Usage::National},
    {"DISPLAY-1", Usage::Dbcs},        {"UTF-8", Usage::Utf8},
    {"INDEX", Usage::Index},           {"POINTER", Usage::Pointer},
    {"POINTER-32", Usage::Pointer32},  {"FUNCTION-POINTER", Usage::Pointer},
    {"OBJECT", Usage::Pointer},        {"PROCEDURE-POINTER", Usage::ProcedurePointer},
};

constexpr Spelling<Usage> kOtherCompilersUsages[] = {
    {"BINARY-CHAR", Usage::BinaryChar}, {"BINARY-SHORT", Usage::BinaryShort},
    {"BINARY-LONG", Usage::BinaryLong}, {"BINARY-DOUBLE", Usage::BinaryDouble},
    {"FLOAT-SHORT", Usage::ShortFloat}, {"FLOAT-LONG", Usage::LongFloat},
    {"NATIVE-2", Usage::Native2},       {"NATIVE-4", Usage::Native4},
    {"NATIVE-8", Usage::Native8},       {"PROGRAM-POINTER", Usage::ProcedurePointer},
    {"COMP-N", Usage::CompN},           {"COMPUTATIONAL-N", Usage::CompN},
};

// What may follow COMP or COMPUTATIONAL.
constexpr Spelling<Usage> kComputationalEndings[] = {
    {"", Usage::Binary},
    {"-1", Usage::ShortFloat},
    {"-2", Usage::LongFloat},
    {"-3", Usage::Packed},
    {"-3U", Usage::UnsignedPacked},
    {"-4", Usage::Binary},
    {"-5", Usage::NativeBinary},
    {"-6", Usage::UnsignedPacked},
    {"-9", Usage::LittleEndianBinary},
    {"-X", Usage::UnsignedBinary},
};

template <typename Meaning, size_t kCount>
std::optional<Meaning> look_up(const Spelling<Meaning> (&spellings)[kCount],
                               std::string_view word) {
  for (const Spelling<Meaning>& spelling : spellings) {
    if (same_word(spelling.word, word)) return spelling.meaning;
  }
  return std::nullopt;
}

// The length of a text's first character if that is outside ASCII and of a category, or else 0.
size_t length_in_category(std::string_view text, UCharCategory category) {
  const Bytes bytes = as_bytes(text.substr(0, U8_MAX_LENGTH));
  if (bytes.empty() || U8_IS_SINGLE(bytes[0])) return 0;
  size_t length = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(bytes, length, bytes.size(), character);
  return u_charType(character) == category ? length : 0;
}

}  // namespace

size_t other_space_length(std::string_view text) {
  return length_in_category(text, U_SPACE_SEPARATOR);
}

size_t invisible_length(std::string_view text) {
  return length_in_category(text, U_FORMAT_CHAR);
}

size_t tag_length(std::string_view text) {
  if (!text.starts_with(':') && !text.starts_with('(')) return 0;
  size_t end = 1;
  while (end < text.size() && is_name_character(text[end])) ++end;
  if (end == 1 || end == text.size()) return 0;
  if (text[0] == ':') return text[end] == ':' ? end + 1 : 0;
  // A number in parentheses is a subscript, or a picture's repeat.
  return text[end] == ')' && !is_digits(text.substr(1, end - 1)) ? end + 1 : 0;
}

bool is_data_name(std::string_view word) {
  for (size_t at = 0; at < word.size();) {
    const size_t length = is_name_character(word[at]) ? 1 : tag_length(word.substr(at));
    if (length == 0) return false;
    at += length;
  }
  return !word.empty() && !is_digits(word);
}

std::optional<Clause> clause_of(std::string_view word) {
  if (const auto clause = look_up(kClauses, word)) return clause;
  return usage_of(word) ? std::optional(Clause::Usage) : std::nullopt;
}

bool is_other_compilers_usage(std::string_view word) {
  return look_up(kOtherCompilersUsages, word).has_value();
}

std::optional<Usage> usage_of(std::string_view word) {
  if (const auto usage = look_up(kOtherCompilersUsages, word)) return usage;
  const std::string_view stem = word.substr(0, word.find('-'));
  if (!is_one_of(stem, "COMP", "COMPUTATIONAL")) return look_up(kUsages, word);
  return look_up(kComputationalEndings, word.substr(stem.size()));
}

}  // namespace cobol_fdw::copybook
