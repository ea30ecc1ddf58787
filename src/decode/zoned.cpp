// Zoned decimal: a digit to a character, with the sign in one of them or in one of its own.

#include <array>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_kernels.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

// What each byte means where the sign is.
using SignTable = std::array<uint8_t, 256>;

struct Alphabet {
  uint8_t zero;
  uint8_t space;
  SignTable overpunched{};
  SignTable unsigned_digit{};
  SignTable separate{};

  constexpr Alphabet(uint8_t zero_byte, uint8_t space_byte, uint8_t plus, uint8_t minus)
      : zero(zero_byte), space(space_byte) {
    overpunched.fill(kNoSign);
    unsigned_digit.fill(kNoSign);
    separate.fill(kNoSign);
    separate[plus] = 0;
    separate[minus] = kMinus;
  }

  constexpr void add(uint8_t digit, uint8_t plus, uint8_t minus) {
    overpunched[plus] = unsigned_digit[plus] = digit;
    overpunched[minus] = digit | kMinus;
  }
};

constexpr Alphabet kEbcdic = [] {
  Alphabet alphabet(0xF0, 0x40, 0x4E, 0x60);
  for (uint8_t digit = 0; digit <= 9; ++digit) {
    for (const uint8_t plus : {0xA0, 0xC0}) alphabet.add(digit, plus | digit, 0xB0 | digit);
    for (const uint8_t plus : {0xE0, 0xF0}) alphabet.add(digit, plus | digit, 0xD0 | digit);
  }
  return alphabet;
}();

constexpr Alphabet kAscii = [] {
  Alphabet alphabet('0', ' ', '+', '-');
  for (uint8_t digit = 0; digit <= 9; ++digit) {
    alphabet.add(digit, '0' + digit, 'p' + digit);                  // as ASCII compilers write
    alphabet.add(digit, "{ABCDEFGHI"[digit], "}JKLMNOPQR"[digit]);  // EBCDIC converted as text
  }
  return alphabet;
}();

class ZonedReader final : public DigitReader {
 public:
  ZonedReader(const Field& field, bool ebcdic, Kernels kernels)
      : alphabet_(ebcdic && !field.national ? kEbcdic : kAscii),
        national_(field.national),
        is_signed_(field.is_signed),
        separate_(field.sign_separate),
        blank_is_zero_(field.blank_when_zero),
        positions_(field.national ? field.size / 2 : field.size),
        sign_position_(field.sign_leading ? 0 : positions_ - 1) {
    if (kernels == Kernels::Vector && !national_) plan_runs();
  }

  void read(const Cells& cells, Values& out) override {
    read_each(runs_, cells, out, [&](const uint8_t* bytes) { return read_one(bytes, alphabet_); });
  }

  Explanation explain(Bytes bytes) const override {
    const size_t position = read_one(bytes.data(), alphabet_).position;
    const size_t width = national_ ? 2 : 1;
    Explanation explanation{
        ErrorKind::InvalidValue, "invalid zoned decimal",
        concat(national_ ? "Character " : "Byte ", position, " is 0x",
               to_hex(bytes.subspan(position * width, width)), ", which is "),
        "Check that the copybook matches the file. To see the field's "
        "characters, give the column the type text and a picture option of X's."};
    const uint8_t signed_meaning = alphabet_.overpunched[character_at(bytes.data(), position)];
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

    const bool ebcdic = &alphabet_ == &kEbcdic;
    if (!national_ && read_one(bytes.data(), ebcdic ? kAscii : kEbcdic).status == Status::Ok) {
      explanation.hint =
          concat("If the file is in ", ebcdic ? "ASCII" : "EBCDIC", ", set the option encoding to ",
                 ebcdic ? "'ascii'" : "'cp037'", " or the like.");
    }
    return explanation;
  }

  Int128 largest() const override { return kPowersOfTen[positions_ - (separate_ ? 1 : 0)] - 1; }

 private:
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
    return is_signed_ ? alphabet.overpunched : alphabet.unsigned_digit;
  }

  uint8_t character_at(const uint8_t* bytes, size_t position) const {
    if (!national_) return bytes[position];
    return bytes[2 * position] == 0 ? bytes[2 * position + 1] : 0;
  }

  Reading read_one(const uint8_t* bytes, const Alphabet& alphabet) const {
    Int128 magnitude = 0;
    bool negative = false;
    bool any_digit = false;
    for (size_t i = 0; i < positions_; ++i) {
      const uint8_t character = character_at(bytes, i);
      const bool holds_sign = i == sign_position_ && (separate_ || !national_);
      if (character == alphabet.space && !any_digit && !(holds_sign && separate_)) continue;
      auto digit = static_cast<uint8_t>(character - alphabet.zero);
      if (holds_sign) {
        const uint8_t meaning = signs(alphabet)[character];
        if (meaning == kNoSign) return Reading::malformed_at(i);
        negative = (meaning & kMinus) != 0;
        if (separate_) continue;
        digit = meaning & 0xF;
      }
      if (digit > 9) return Reading::malformed_at(i);
      magnitude = magnitude * 10 + digit;
      any_digit = true;
    }
    if (!any_digit && !blank_is_zero_) return Reading::malformed_at(positions_ - 1);
    return Reading::of(magnitude, negative);
  }

  const Alphabet& alphabet_;
  bool national_;
  bool is_signed_;
  bool separate_;
  bool blank_is_zero_;
  size_t positions_;
  size_t sign_position_;
  std::vector<DigitRun> runs_;
};

}  // namespace

DigitReaderPtr zoned_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<ZonedReader>(field, CodePage::named(options.encoding.value()).ebcdic,
                                       kernels);
}

}  // namespace cobol_fdw::decode
