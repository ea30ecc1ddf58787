// Packed decimal: COMP-3, and COMP-6, which has no sign.

#include <array>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_kernels.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

struct Mode {
  Comp3Validation validation;
  std::string_view name;
};

constexpr Mode kModes[] = {{Comp3Validation::Strict, "'strict'"},
                           {Comp3Validation::Lenient, "'lenient'"},
                           {Comp3Validation::Hardware, "'hardware'"},
                           {Comp3Validation::Unchecked, "'unchecked'"}};

unsigned nibble_at(const uint8_t* bytes, size_t position) {
  return position % 2 == 0 ? bytes[position / 2] >> 4 : bytes[position / 2] & 0xF;
}

class PackedReader final : public DigitReader {
 public:
  PackedReader(const Field& field, Comp3Validation validation, const CodePage& page,
               Kernels kernels)
      : validation_(validation),
        page_(page),
        is_signed_(field.is_signed),
        has_sign_(field.kind == layout::FieldKind::Packed),
        nibbles_(2 * field.size - (has_sign_ ? 1 : 0)),
        has_pad_(nibbles_ > static_cast<size_t>(field.digits)) {
    if (kernels == Kernels::Vector) plan_runs(field.size);
  }

  void read(const Cells& cells, Values& out) override {
    read_each(runs_, cells, out,
              [&](const uint8_t* bytes) { return read_one(bytes, validation_); });
  }

  Explanation explain(Bytes bytes) const override {
    const bool is_text = spells_text(bytes);
    const bool has_sign_b = has_sign_ && nibble_at(bytes.data(), nibbles_) == 0xB;
    std::vector<std::string> modes;
    for (const Mode& mode : kModes) {
      const bool would_mislead = (is_text && mode.validation == Comp3Validation::Unchecked) ||
                                 (has_sign_b && !is_minus(0xB, mode.validation));
      if (!would_mislead && read_one(bytes.data(), mode.validation).status != Status::Malformed) {
        modes.emplace_back(mode.name);
      }
    }
    // Laxer validation would turn translated bytes into believable wrong numbers.
    const std::string_view premise =
        page_.ebcdic
            ? "If the copybook matches the file"
            : "A text-mode transfer ruins packed fields, and must be repeated in binary mode. "
              "If the file is intact and the copybook matches it";
    const std::string remedy =
        modes.empty() ? "the field holds no number, and null_when or on_error can make it NULL."
                      : concat("comp3_validation ", join(modes, " or "), " would take this value.");
    return {ErrorKind::InvalidValue, "invalid packed decimal", reason(bytes),
            concat(premise, ", ", remedy)};
  }

  bool spells_text(Bytes bytes) const override { return page_.is_printable(bytes); }

  Int128 largest() const override {
    size_t digits = nibbles_;
    if (validation_ == Comp3Validation::Strict && has_pad_) --digits;
    if (validation_ == Comp3Validation::Unchecked) ++digits;  // FF is 165
    return digits > kMaxDigits ? kLargestWide : kPowersOfTen[digits] - 1;
  }

 private:
  // Words are cut from the end, so that only the first may be short, and the last has the sign.
  void plan_runs(uint32_t size) {
    for (unsigned sign = 0; sign < signs_.size(); ++sign) {
      signs_[sign] = !takes_sign(sign, validation_) ? kNoSign
                     : is_minus(sign, validation_)  ? kMinus
                                                    : 0;
    }
    for (uint32_t start = 0; start < size; start += runs_.back().size) {
      const uint32_t bytes = (size - start - 1) % sizeof(uint64_t) + 1;
      runs_.push_back({DigitRun::Coding::Packed, start, bytes, 2 * bytes});
    }
    if (has_pad_) --runs_.front().digits;
    if (has_sign_) {
      --runs_.back().digits;
      runs_.back().signs = signs_.data();
    }
  }

  bool takes_sign(unsigned sign, Comp3Validation validation) const {
    if (validation == Comp3Validation::Unchecked) return true;
    if (validation != Comp3Validation::Strict) return sign >= 0xA;
    return is_signed_ ? sign == 0xC || sign == 0xD : sign == 0xF;
  }

  static bool is_minus(unsigned sign, Comp3Validation validation) {
    return sign == 0xD || (sign == 0xB && validation == Comp3Validation::Hardware);
  }

  // Positions count nibbles. A pad nibble that is let through is a digit like any other.
  ScannedNumber read_one(const uint8_t* bytes, Comp3Validation validation) const {
    if (validation == Comp3Validation::Strict && has_pad_ && nibble_at(bytes, 0) != 0) {
      return ScannedNumber::malformed_at(0);
    }
    UInt128 magnitude = 0;
    bool overflowed = false;
    for (size_t i = 0; i < nibbles_; ++i) {
      const unsigned digit = nibble_at(bytes, i);
      if (digit > 9 && validation != Comp3Validation::Unchecked)
        return ScannedNumber::malformed_at(i);
      overflowed = overflowed || magnitude >= kLargestWide / 10;
      magnitude = magnitude * 10 + digit;
    }
    bool negative = false;
    if (has_sign_) {
      const unsigned sign = nibble_at(bytes, nibbles_);
      if (!takes_sign(sign, validation)) return ScannedNumber::malformed_at(nibbles_);
      negative = is_minus(sign, validation);
    }
    return overflowed ? ScannedNumber{Status::OutOfRange} : ScannedNumber::of(magnitude, negative);
  }

  std::string reason(Bytes bytes) const {
    const size_t position = read_one(bytes.data(), validation_).position;
    const std::string byte = to_hex(bytes.subspan(position / 2, 1));
    const std::string start = concat("Byte ", position / 2, " is 0x", byte, ", and ");
    const char nibble = byte[position % 2];
    if (position < nibbles_) {
      return nibble > '9' ? concat(start, nibble, " is not a digit.")
                          : concat(start, "its first half is padding, which must be 0.");
    }
    if (nibble <= '9') return concat(start, nibble, " is not a sign.");
    return concat(start, is_signed_ ? "a signed field's sign must be C or D."
                                    : "an unsigned field's sign must be F.");
  }

  Comp3Validation validation_;
  const CodePage& page_;
  bool is_signed_;
  bool has_sign_;
  size_t nibbles_;  // the sign aside
  bool has_pad_;
  alignas(16) std::array<uint8_t, 16> signs_ = {};
  std::vector<DigitRun> runs_;
};

}  // namespace

bool is_numeric_packed(Bytes bytes, const Field& field) {
  const bool has_sign = field.kind == layout::FieldKind::Packed;
  const size_t digits = 2 * bytes.size() - (has_sign ? 1 : 0);
  for (size_t i = 0; i < digits; ++i) {
    if (nibble_at(bytes.data(), i) > 9) return false;
  }
  const unsigned sign = has_sign ? nibble_at(bytes.data(), digits) : 0xF;
  return sign == 0xF || (field.is_signed && (sign == 0xC || sign == 0xD));
}

DigitReaderPtr packed_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<PackedReader>(field, options.comp3_validation,
                                        CodePage::named(options.encoding.value()), kernels);
}

}  // namespace cobol_fdw::decode
