// The writers of text and of plain bytes, and what all writers share.

#include "cobol_fdw/encode/field_writer.hpp"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "cobol_fdw/copybook/words.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/number_text.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::CodePage;
using decode::Status;
using layout::Field;

// The single byte of each of the first 256 characters, or kNoByte.
using ByteTable = std::array<uint16_t, 256>;
constexpr uint16_t kNoByte = 0x100;

struct ByteTables {
  ByteTable by_character;
  ByteTable by_utf8_byte;  // which has none beyond ASCII
};

// Made on first use and kept for the life of the process, like the code pages.
const ByteTables& byte_tables(const CodePage& page) {
  static std::map<const CodePage*, ByteTables> all;
  if (const auto found = all.find(&page); found != all.end()) return found->second;
  ByteTables tables{};
  for (UChar32 character = 0; character < 256; ++character) {
    std::array<char, U8_MAX_LENGTH> utf8{};
    size_t size = 0;
    U8_APPEND_UNSAFE(utf8, size, character);
    const auto bytes = page.from_utf8({utf8.data(), size});
    const uint16_t byte = bytes && bytes->size() == 1 ? as_bytes(*bytes)[0] : kNoByte;
    tables.by_character[character] = byte;
    tables.by_utf8_byte[character] = size == 1 ? byte : kNoByte;
  }
  return all.emplace(&page, tables).first->second;
}

// Takes the first character off a text.
std::string_view take_character(std::string_view& text, UChar32& character) {
  int32_t size = 0;
  U8_NEXT(as_bytes(text).data(), size, static_cast<int32_t>(text.size()), character);
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

class TextWriter final : public FieldWriter {
 public:
  TextWriter(const Field& field, const std::string& encoding, WideCharacters* wide)
      : field_(field),
        encoding_(encoding),
        page_(CodePage::of(field, encoding)),
        tables_(byte_tables(page_)),
        space_(decode::encoded_space(field, encoding)),
        has_single_bytes_(space_.size() == 1),
        wide_(has_single_bytes_ ? wide : nullptr) {}

  Status put_text(std::string_view text, Room room) override {
    if (text.size() > room.size()) text = copybook::without_final_spaces(text);
    if (!convert(text)) return Status::Unmapped;
    // Trailing spaces do not count, but a text that fills its field with them stays as it is.
    if (converted_.size() > room.size() || (field_.justified && converted_.size() < room.size())) {
      text = copybook::without_final_spaces(text);
      convert(text);
    }
    if (converted_.size() > room.size()) return Status::TooLong;
    const size_t start = field_.justified ? room.size() - converted_.size() : 0;
    fill(room.first(start), space_);
    std::copy(converted_.begin(), converted_.end(), room.data() + start);
    fill(room.subspan(start + converted_.size()), space_);
    if (wide_ != nullptr) put_wide_characters(text, room.data() + start);
    return Status::Ok;
  }

  void put_all(const decode::Values& values, const Spots& spots) override {
    if (values.form != decode::Form::Text || !has_single_bytes_ || field_.justified)
      return FieldWriter::put_all(values, spots);
    const char* const heap = values.heap.data();
    const decode::TextSpan* const texts = values.texts.data();
    spots.put_each(values, [&](size_t i, Room room) {
      const std::string_view text(heap + texts[i].offset, texts[i].size);
      if (text.size() > room.size() || !put_ascii(text, room)) put_text(text, room);
    });
  }

  size_t size_of(std::string_view text) override {
    if (!convert(text)) return text.size();
    if (converted_.size() > field_.size) convert(copybook::without_final_spaces(text));
    return converted_.size();
  }

 private:
  // Returns false unless every byte is a character that has a single byte in the encoding too.
  bool put_ascii(std::string_view text, Room room) const {
    const uint16_t* const table = tables_.by_utf8_byte.data();
    uint8_t* out = room.data();
    unsigned seen = 0;
#pragma GCC unroll 8
    for (const uint8_t byte : as_bytes(text)) {
      const unsigned encoded = table[byte];
      seen |= encoded;
      *out++ = static_cast<uint8_t>(encoded);
    }
    if (text.size() < room.size()) std::fill(out, room.data() + room.size(), space_[0]);
    return seen < kNoByte;
  }

  // Sets converted_, with one byte for each character where widths count those.
  bool convert(std::string_view text) {
    converted_.clear();
    std::string_view rest = text;
    while (has_single_bytes_ && !rest.empty()) {
      UChar32 character = 0;
      const std::string_view utf8 = take_character(rest, character);
      const uint16_t byte =
          character >= 0 && character < 256 ? tables_.by_character[character] : kNoByte;
      if (byte == kNoByte && (wide_ == nullptr || !page_.from_utf8(utf8))) break;
      converted_ += static_cast<char>(byte);
      if (rest.empty()) return true;
    }
    if (text.empty()) return true;
    std::optional<std::string> bytes = decode::encode_text(text, field_, encoding_);
    if (bytes) converted_ = std::move(*bytes);
    return bytes.has_value();
  }

  void put_wide_characters(std::string_view text, uint8_t* position) const {
    for (UChar32 character = 0; !text.empty(); ++position) {
      const std::string_view utf8 = take_character(text, character);
      if (character >= decode::CodePage::kNotAscii)
        wide_->put(position, page_.from_utf8(utf8).value_or(""));
    }
  }

  Field field_;
  std::string encoding_;
  const CodePage& page_;
  const ByteTables& tables_;
  std::string space_;
  bool has_single_bytes_;
  WideCharacters* wide_;
  std::string converted_;
};

class VerbatimWriter final : public FieldWriter {
 public:
  explicit VerbatimWriter(bool is_hex) : digits_(is_hex ? 2 : 1) {}

  Status put_text(std::string_view text, Room room) override {
    if (text.size() > room.size() * digits_) return Status::TooLong;
    if (text.size() < room.size() * digits_) return Status::CutShort;
    if (digits_ == 1) {
      std::ranges::copy(as_bytes(text), room.begin());
      return Status::Ok;
    }
    for (size_t i = 0; i < room.size(); ++i) {
      const char* const pair = &text[2 * i];
      if (std::from_chars(pair, pair + 2, room[i], 16).ptr != pair + 2) return Status::Malformed;
    }
    return Status::Ok;
  }

  size_t size_of(std::string_view text) override { return text.size() / digits_; }

 private:
  size_t digits_;  // for each byte
};

}  // namespace

void WideCharacters::put(uint8_t* position, std::string_view character) {
  *position = kPlaceholder;
  characters_[position] = character;
}

void WideCharacters::follow_copy(Bytes from, const uint8_t* to) {
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] != kPlaceholder) continue;
    const auto found = characters_.find(&from[i]);
    std::string character =
        found != characters_.end() ? found->second : std::string(as_text(from.subspan(i, 1)));
    characters_[to + i] = std::move(character);
  }
}

void WideCharacters::unfold(Bytes positions, std::string& line) const {
  for (const uint8_t& byte : positions) {
    const auto found = byte == kPlaceholder ? characters_.find(&byte) : characters_.end();
    line += found != characters_.end() ? std::string_view(found->second) : as_text({&byte, 1});
  }
}

void FieldWriter::put_all(const decode::Values& values, const Spots& spots) {
  spots.put_each(values, [&](size_t i, Room room) {
    values.form == decode::Form::Text ? put_text(values.text(i), room)
                                      : put_decimal(values.decimal(i), room);
  });
}

Status FieldWriter::put_decimal(Decimal number, Room room) {
  decode::NumberText text;
  return put_text(text.of(number), room);
}

Status FieldWriter::put_float(double number, bool is_single, Room room) {
  decode::NumberText text;
  using decode::Precision;
  return put_text(text.of(number, is_single ? Precision::Single : Precision::Double, false), room);
}

FieldWriterPtr make_field_writer(const Field& field, const ValueOptions& options,
                                 const Conventions& conventions) {
  if (field.is_float()) return make_float_writer(field, options);
  if (field.is_number()) return make_decimal_writer(field, options, conventions.dialect);
  return std::make_unique<TextWriter>(field, options.encoding.value(), conventions.wide);
}

FieldWriterPtr make_verbatim_writer(bool is_hex) {
  return std::make_unique<VerbatimWriter>(is_hex);
}

void fill(Room room, std::string_view pattern) {
  if (pattern.size() == 1) {
    std::ranges::fill(room, static_cast<uint8_t>(pattern[0]));
    return;
  }
  for (size_t i = 0; i < room.size(); ++i) room[i] = pattern[i % pattern.size()];
}

}  // namespace cobol_fdw::encode
