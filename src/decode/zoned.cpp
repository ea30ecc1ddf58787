// Zoned decimal: a digit to a character, with the sign in one of them or in one of its own.

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_kernels.hpp"
#include "cobol_fdw/decode/representation.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

// What each byte means where the sign is.
using SignTable = std::array<uint8_t, 256>;

// The bytes of a zoned number under one set of options.
struct Alphabet : ZonedBytes {
  bool takes_leading_spaces = true;
  SignTable signed_digit{};
  SignTable unsigned_digit{};
  SignTable separate{};

  Alphabet(uint8_t zero_byte, uint8_t space_byte, uint8_t plus_byte, uint8_t minus_byte)
      : ZonedBytes{zero_byte, space_byte, plus_byte, minus_byte} {
    signed_digit.fill(kNoSign);
    unsigned_digit.fill(kNoSign);
    separate.fill(kNoSign);
    separate[plus] = 0;
    separate[minus] = kMinus;
    for (uint8_t digit = 0; digit <= 9; ++digit) {
      signed_digit[zero + digit] = unsigned_digit[zero + digit] = digit;
    }
  }

  // The first signs that are added for a digit are its usual ones.
  void add(uint8_t digit, std::optional<uint8_t> above, std::optional<uint8_t> below,
           ZonedValidation validation) {
    if (above) signed_digit[*above] = digit;
    if (above && validation != ZonedValidation::Strict) unsigned_digit[*above] = digit;
    if (below) signed_digit[*below] = digit | kMinus;
    if (positive[digit] == 0) positive[digit] = above.value_or(0);
    if (negative[digit] == 0) negative[digit] = below.value_or(0);
  }
};

Alphabet ebcdic_alphabet(ZonedValidation validation) {
  Alphabet alphabet(0xF0, 0x40, 0x4E, 0x60);
  for (uint8_t digit = 0; digit <= 9; ++digit) {
    alphabet.add(digit, 0xC0 | digit, 0xD0 | digit, validation);
    if (validation == ZonedValidation::Strict) alphabet.signed_digit[0xF0 | digit] = kNoSign;
    if (validation != ZonedValidation::Hardware) continue;
    for (const uint8_t plus : {0xA0, 0xE0})
      alphabet.add(digit, plus | digit, 0xB0 | digit, validation);
  }
  return alphabet;
}

// What a text-mode transfer from one code page to another makes of an EBCDIC sign byte, if that is
// a single byte too.
std::optional<uint8_t> converted_sign(uint8_t byte, const CodePage& from, const CodePage& to) {
  const CodePage::Character& character = from.characters[byte];
  const auto bytes = to.from_utf8({character.utf8.data(), character.size});
  if (!bytes || bytes->size() != 1) return std::nullopt;
  return bytes->front();
}

Alphabet ascii_alphabet(const CodePage& to, std::string_view signs, ZonedValidation validation) {
  Alphabet alphabet('0', ' ', '+', '-');
  for (uint8_t digit = 0; digit <= 9; ++digit) {
    if (signs.empty()) {
      alphabet.add(digit, '0' + digit, 'p' + digit, validation);  // as ASCII compilers write
      alphabet.add(digit, "{ABCDEFGHI"[digit], "}JKLMNOPQR"[digit], validation);
    } else if (signs == "fujitsu") {
      alphabet.add(digit, 0x40 | digit, 0x50 | digit, validation);
    } else {
      const CodePage& from = CodePage::named(signs);
      alphabet.add(digit, converted_sign(0xC0 | digit, from, to),
                   converted_sign(0xD0 | digit, from, to), validation);
    }
  }
  return alphabet;
}

// Made on first use and kept for the life of the process, like the code pages.
const Alphabet& alphabet_of(const Field& field, const ValueOptions& options,
                            ZonedValidation validation) {
  static std::map<std::tuple<std::string, std::string, ZonedValidation>, Alphabet> all;
  const std::string_view encoding =
      field.national ? std::string_view("ascii") : options.encoding.value();
  const std::string_view signs =
      options.zoned_signs && !field.national ? *options.zoned_signs : std::string_view();
  const decltype(all)::key_type key(encoding, signs, validation);
  if (const auto found = all.find(key); found != all.end()) return found->second;

  const CodePage& page = CodePage::named(encoding);
  Alphabet alphabet =
      page.ebcdic ? ebcdic_alphabet(validation) : ascii_alphabet(page, signs, validation);
  alphabet.takes_leading_spaces = validation != ZonedValidation::Strict;
  return all.emplace(key, alphabet).first->second;
}

size_t positions_of(const Field& field) {
  return field.digits + (field.sign_separate ? 1 : 0);
}

uint8_t character_at(const Field& field, const uint8_t* bytes, size_t position) {
  if (!field.national) return bytes[position];
  const size_t low = 2 * position + (field.little_endian ? 0 : 1);
  return bytes[low ^ 1] == 0 ? bytes[low] : 0;
}

class ZonedReader final : public DigitReader {
 public:
  ZonedReader(const Field& field, const ValueOptions& options, Kernels kernels)
      : field_(field),
        options_(options),
        alphabet_(alphabet_of(field, options, options.zoned_validation)),
        national_(field.national),
        is_signed_(field.is_signed),
        separate_(field.sign_separate),
        positions_(positions_of(field)),
        sign_position_(field.sign_leading ? 0 : positions_ - 1) {
    if (kernels == Kernels::Vector && !national_) plan_runs();
  }

  void read(const Cells& cells, Values& out) override {
    read_each(runs_, cells, out, [&](const uint8_t* bytes) { return read_one(bytes, alphabet_); });
    if (!out.all_ok && !cells.sizes.empty()) read_long_signs(cells, out);
  }

  Explanation explain(Bytes bytes) const override {
    const size_t position = read_one(bytes.data(), alphabet_).position;
    const size_t width = national_ ? 2 : 1;
    Explanation explanation{ErrorKind::InvalidValue, "invalid zoned decimal",
                            concat(national_ ? "Character " : "Byte ", position, " is 0x",
                                   to_hex(bytes.subspan(position * width, width)), ", which is "),
                            hint(bytes)};
    const uint8_t signed_meaning =
        alphabet_.signed_digit[character_at(field_, bytes.data(), position)];
    if (position != sign_position_) {
      explanation.reason += "not a digit.";
    } else if (separate_) {
      explanation.reason += "neither a plus nor a minus.";
    } else if (!is_signed_ && (signed_meaning & kMinus) != 0) {
      explanation.reason += "negative, and the field is unsigned.";
      explanation.hint = "If the field has a sign, give the column a picture option with an S.";
    } else {
      explanation.reason += is_signed_ ? "not a digit with a sign." : "not a digit.";
    }
    return explanation;
  }

  Int128 largest() const override { return kPowersOfTen[positions_ - (separate_ ? 1 : 0)] - 1; }

 private:
  // Names the option under which the bytes would be a number, if there is one.
  std::string hint(Bytes bytes) const {
    const auto is_read_with = [&](auto ValueOptions::*option, auto value) {
      ValueOptions other = options_;
      other.*option = value;
      return read_one(bytes.data(), alphabet_of(field_, other, other.zoned_validation)).status ==
             Status::Ok;
    };
    const bool ebcdic = alphabet_.zero != '0';
    if (is_read_with(&ValueOptions::zoned_validation, ZonedValidation::Standard)) {
      return "If the copybook matches the file, zoned_validation 'standard' would take this value.";
    }
    if (is_read_with(&ValueOptions::zoned_validation, ZonedValidation::Hardware)) {
      return "This is most likely a letter, so check that the copybook matches the file. Only if "
             "the writer uses the signs A, B and E, set zoned_validation to 'hardware'.";
    }
    if (is_read_with(&ValueOptions::encoding, ebcdic ? "ascii" : "cp037")) {
      return concat("If the file is in ", ebcdic ? "ASCII" : "EBCDIC",
                    ", set the option encoding to ", ebcdic ? "'ascii'" : "'cp037'",
                    " or the like.");
    }
    const bool has_strange_sign = !ebcdic && !national_ && is_signed_ && !separate_ &&
                                  bytes[sign_position_] >= '@' &&
                                  signs(alphabet_)[bytes[sign_position_]] == kNoSign;
    return concat("Check that the copybook matches the file",
                  has_strange_sign ? ", and the option zoned_signs" : "",
                  ". To see the field's characters, give the column the type text and a picture "
                  "option of X's.");
  }

  // Where widths count characters, a sign letter may take several bytes. Such a number is converted
  // back to the code page that it came from.
  void read_long_signs(const Cells& cells, Values& out) const {
    if (!options_.zoned_signs || options_.zoned_signs == "fujitsu" || national_) return;
    ValueOptions original;
    original.encoding = options_.zoned_signs;
    const CodePage& page = CodePage::named(*original.encoding);
    const Alphabet& alphabet = alphabet_of(field_, original, options_.zoned_validation);
    for (size_t row = 0; row < out.count; ++row) {
      if (cells.sizes[row] <= field_.size) continue;
      const auto bytes = page.from_utf8(as_text(cells.at(row, field_.size)));
      if (!bytes || bytes->size() != field_.size) continue;
      out.status[row] = Status::Ok;
      read_one(as_bytes(*bytes).data(), alphabet).store(row, out);
    }
  }

  void plan_runs() {
    constexpr uint32_t kLongestRun = 16;
    const bool sign_is_first = sign_position_ == 0;
    const uint32_t end = positions_ - (separate_ && !sign_is_first ? 1 : 0);
    for (uint32_t start = separate_ && sign_is_first ? 1 : 0; start < end;
         start += runs_.back().size) {
      const uint32_t size = (end - start - 1) % kLongestRun + 1;
      runs_.push_back({DigitRun::Coding::Zoned, start, size, size});
      runs_.back().zero = alphabet_.zero;
    }
    DigitRun& signed_run = sign_is_first ? runs_.front() : runs_.back();
    signed_run.signs = signs(alphabet_).data();
    signed_run.sign_offset = sign_position_;
  }

  const SignTable& signs(const Alphabet& alphabet) const {
    if (separate_) return alphabet.separate;
    return is_signed_ ? alphabet.signed_digit : alphabet.unsigned_digit;
  }

  ScannedNumber read_one(const uint8_t* bytes, const Alphabet& alphabet) const {
    Int128 magnitude = 0;
    bool negative = false;
    bool any_digit = false;
    for (size_t i = 0; i < positions_; ++i) {
      const uint8_t character = character_at(field_, bytes, i);
      const bool holds_sign = i == sign_position_ && (separate_ || !national_);
      if (character == alphabet.space && !any_digit && !(holds_sign && separate_)) continue;
      auto digit = static_cast<uint8_t>(character - alphabet.zero);
      if (holds_sign) {
        const uint8_t meaning = signs(alphabet)[character];
        if (meaning == kNoSign) return ScannedNumber::malformed_at(i);
        negative = (meaning & kMinus) != 0;
        if (separate_) continue;
        digit = meaning & 0xF;
      }
      if (digit > 9) return ScannedNumber::malformed_at(i);
      magnitude = magnitude * 10 + digit;
      any_digit = true;
    }
    if (!any_digit && !field_.blank_when_zero) return ScannedNumber::malformed_at(positions_ - 1);
    const size_t first = separate_ && sign_position_ == 0 ? 1 : 0;
    if (any_digit && !alphabet.takes_leading_spaces &&
        character_at(field_, bytes, first) == alphabet.space) {
      return ScannedNumber::malformed_at(first);
    }
    return ScannedNumber::of(magnitude, negative);
  }

  Field field_;
  ValueOptions options_;
  const Alphabet& alphabet_;
  bool national_;
  bool is_signed_;
  bool separate_;
  size_t positions_;
  size_t sign_position_;
  std::vector<DigitRun> runs_;
};

}  // namespace

DigitReaderPtr zoned_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<ZonedReader>(field, options, kernels);
}

const ZonedBytes& zoned_bytes(const Field& field, const ValueOptions& options) {
  return alphabet_of(field, options, options.zoned_validation);
}

bool is_numeric(Bytes bytes, const Field& field, const ValueOptions& options) {
  if (bytes.size() != field.size) return false;
  if (field.kind != layout::FieldKind::Zoned) return is_numeric_packed(bytes, field);
  const Alphabet& alphabet = alphabet_of(field, options, ZonedValidation::Standard);
  const SignTable& signs = field.sign_separate ? alphabet.separate : alphabet.signed_digit;
  const size_t positions = positions_of(field);
  for (size_t i = 0; i < positions; ++i) {
    const uint8_t character = character_at(field, bytes.data(), i);
    const bool holds_sign = field.is_signed && i == (field.sign_leading ? 0 : positions - 1);
    if (holds_sign ? signs[character] == kNoSign
                   : static_cast<uint8_t>(character - alphabet.zero) > 9) {
      return false;
    }
  }
  return true;
}

uint8_t unsigned_digit(uint8_t sign_byte, const Field& field, const ValueOptions& options) {
  const Alphabet& alphabet = alphabet_of(field, options, ZonedValidation::Hardware);
  const uint8_t meaning = alphabet.signed_digit[sign_byte];
  return meaning == kNoSign ? sign_byte : alphabet.zero + (meaning & 0xF);
}

void check_own_options(const TableOptions& options) {
  if (!options.own.contains("zoned_signs") || !CodePage::named(options.encoding()).ebcdic) return;
  throw Error(ErrorKind::OptionValue,
              concat("option \"zoned_signs\" does not suit encoding ", quote(options.encoding())))
      .with_hint("It is for files in ASCII. Set the option encoding too, or drop zoned_signs.");
}

}  // namespace cobol_fdw::decode
