#include "cobol_fdw/probe/field_judge.hpp"

#include <algorithm>
#include <cmath>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::probe {
namespace {

using decode::CodePage;
using decode::Status;
using layout::FieldKind;
using layout::Item;

// These scores are given for each byte.
constexpr int kFillScore = 1;
constexpr int kControlScore = -4;
constexpr int kDigitScore = 6;
constexpr int kPackedScore = 4;
// These scores are given for each field.
constexpr int kProperSignScore = 4;
constexpr int kFloatScore = 8;
constexpr int kOversizeScore = -8;
constexpr int kFaultScore = -16;

bool is_all(Bytes bytes, uint8_t value) {
  return std::all_of(bytes.begin(), bytes.end(), [=](uint8_t byte) { return byte == value; });
}

bool is_among(std::string_view characters, uint8_t byte) {
  return characters.find(static_cast<char>(byte)) != std::string_view::npos;
}

// The bytes of the double-byte text that begins these, with its shift bytes; 0 if none does.
size_t shifted_run(Bytes bytes) {
  if (bytes.front() != CodePage::kShiftOut) return 0;
  const auto end =
      std::find_if(bytes.begin() + 1, bytes.end(), [](uint8_t byte) { return byte < 0x40; });
  const auto size = static_cast<size_t>(end - bytes.begin()) + 1;
  return end != bytes.end() && *end == CodePage::kShiftIn && size > 2 && size % 2 == 0 ? size : 0;
}

UInt128 magnitude(Bytes bytes, bool is_signed, bool is_little) {
  const bool is_negative = is_signed && (is_little ? bytes.back() : bytes.front()) >= 0x80;
  UInt128 value = is_negative ? ~UInt128{0} : 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | bytes[is_little ? bytes.size() - 1 - i : i];
  }
  return is_negative ? -value : value;
}

// Numbers in files are mostly far smaller than their bytes allow. This counts the unused bits.
int64_t smallness(UInt128 value, Bytes bytes) {
  int64_t bits = 8 * std::ssize(bytes);
  for (; value != 0; value >>= 1) --bits;
  return bits;
}

bool is_moderate(double value) {
  return std::abs(value) > 1e-9 && std::abs(value) < 1e15;
}

// Whether a float is a short decimal number, as far as its size lets it be.
bool is_round(double value, size_t size) {
  if (!is_moderate(value)) return false;
  const bool is_single = size == sizeof(float);
  const double digits = is_single ? 5 : 10;
  const double scaled =
      std::abs(value) * std::pow(10, digits - 1 - std::floor(std::log10(std::abs(value))));
  return std::abs(scaled - std::round(scaled)) < scaled * (is_single ? 1e-6 : 1e-14);
}

}  // namespace

FieldJudge::FieldJudge(const table::Table& table, const TableOptions& own)
    : table_(table),
      page_(CodePage::named(is_ebcdic(table.options().encoding()) ? kEbcdicPage : kAsciiPage)),
      own_page_(CodePage::named(own.encoding())),
      utf8_(CodePage::named("UTF-8")),
      own_zones_(own.values.zoned_validation),
      order_(table.options().values.byte_order),
      space_(page_.space.front()),
      decoders_(table.layout().items().size()) {
  for (size_t byte = 0; byte < characters_.size(); ++byte) {
    characters_[byte] = classify(page_, byte);
  }
}

FieldJudge::Character FieldJudge::classify(const CodePage& page, uint8_t byte) {
  constexpr uint8_t kEbcdicNewLine = 0x15;
  if (byte == 0x00 || byte == 0xFF) return Character::Fill;
  const uint8_t ascii = page.ascii[byte];
  if (is_among("\r\n", ascii) || (page.ebcdic && byte == kEbcdicNewLine)) return Character::LineEnd;
  if (ascii == CodePage::kNotAscii) {
    return page.ebcdic && byte < 0x40 ? Character::Control : Character::Variant;
  }
  if (ascii < ' ' || ascii > '~') return Character::Control;
  const uint8_t lower = ascii | 0x20;
  if (ascii == ' ' || (ascii >= '0' && ascii <= '9') || (lower >= 'a' && lower <= 'z')) {
    return Character::Plain;
  }
  // ASCII's "@" is EBCDIC's space.
  const bool varies = is_among(page.ebcdic ? "!#$@[\\]^`{|}~" : "@", ascii);
  return varies ? Character::Variant : Character::Punctuation;
}

void FieldJudge::weigh(const Item& item, Bytes bytes, Evidence& evidence) {
  const FieldKind kind = item.field.kind;
  if (kind == FieldKind::Text || kind == FieldKind::Zoned) {
    evidence[Clue::Indented] += bytes.front() == space_ && !is_all(bytes, space_);
  }
  if (kind == FieldKind::Text) {
    note_looks(bytes, evidence);

    return weigh_text(item, bytes, evidence);
  }
  if (item.field.is_text() || kind == FieldKind::Raw) {
    evidence.score += kFillScore * std::ssize(bytes);
  } else if (bytes.size() < item.field.size) {
    blame(item, evidence);
  } else if (is_blank(bytes)) {
    weigh_blank(item, bytes, evidence);
  } else if (kind == FieldKind::Packed || kind == FieldKind::UnsignedPacked) {
    weigh_packed(item, bytes, evidence);
  } else if (kind == FieldKind::Binary) {
    weigh_binary(item, bytes, evidence);
  } else if (kind == FieldKind::Float) {
    weigh_float(item, bytes, evidence);
  } else {
    weigh_display(item, bytes, evidence);
  }
}

void FieldJudge::weigh_part(const Item& item, Bytes bytes, bool has_end, Evidence& evidence) const {
  const FieldKind kind = item.field.kind;
  if (bytes.empty()) return;
  if (kind == FieldKind::Text) {
    evidence[Clue::Indented] += bytes.front() == space_ && !is_all(bytes, space_);
    note_looks(bytes, evidence);
    return weigh_text(item, bytes, evidence);
  }
  const bool is_packed = kind == FieldKind::Packed;
  if (is_all(bytes, space_) || is_all(bytes, 0xFF)) {
    weigh_unused(bytes, evidence);
  } else if (kind == FieldKind::Binary) {
    evidence.score +=
        smallness(magnitude(bytes, item.field.is_signed, is_little(item.field)), bytes);
  } else if (kind != FieldKind::Zoned && !is_packed) {
    evidence.score += kFillScore * std::ssize(bytes);
  } else if (!are_digits(bytes, is_packed, has_end && (is_packed || item.field.is_signed))) {
    blame(item, evidence);
  } else {
    evidence.score += (is_packed ? kPackedScore : kDigitScore) * std::ssize(bytes) +
                      (is_packed && has_end ? kProperSignScore : 0);
    note_lead(bytes, is_packed, evidence);
    ++evidence[Clue::Decimal];
  }
}

// This tests the bytes itself, since they may be part of a field and decoders read only whole ones.
bool FieldJudge::are_digits(Bytes bytes, bool is_packed, bool ends_in_sign) const {
  const auto holds_digits = [&](uint8_t byte) {
    return is_packed ? byte >> 4 <= 9 && (byte & 0x0F) <= 9 : is_digit(page_.numerals[byte]);
  };
  const uint8_t last = bytes.back();
  const bool ends_well =
      is_packed && ends_in_sign
          ? last >> 4 <= 9 && (last & 0x0F) >= 0xC
          : holds_digits(last) ||
                (ends_in_sign && is_among("{ABCDEFGHI}JKLMNOPQRpqrstuvwxy+-", page_.ascii[last]));
  return ends_well && std::ranges::all_of(bytes.first(bytes.size() - 1), holds_digits);
}

// A number outside the copybook's fields scores less, so that a reading with it inside one wins.
void FieldJudge::weigh_unknown(Bytes bytes, Evidence& evidence) const {
  if (is_blank(bytes)) {
    weigh_unused(bytes, evidence);
    ++evidence.score;
  } else if (are_digits(bytes, true, true)) {
    evidence.score += (kPackedScore - 1) * std::ssize(bytes);
  } else {
    for (const uint8_t byte : bytes) {
      evidence.score += characters_[byte] == Character::Plain ? kTextScore : kFillScore;
    }
    evidence[Clue::Indented] += bytes.front() == space_;
    note_looks(bytes, evidence);
  }
}

bool FieldJudge::is_little(const layout::Field& field) const {
  return field.little_endian || order_ == ByteOrder::Little ||
         (order_ == ByteOrder::Mixed && field.native_order);
}

size_t FieldJudge::formal_length(Bytes bytes) const {
  constexpr std::string_view kDate = "9999-99-99";
  const auto fits = [this](char wanted, uint8_t byte) {
    return wanted == '9' ? is_digit(page_.numerals[byte])
                         : page_.ascii[byte] == static_cast<uint8_t>(wanted);
  };
  if (std::ranges::mismatch(kDate, bytes, fits).in1 == kDate.end()) return kDate.size();
  return are_digits(bytes, false, false) ? bytes.size() : 0;
}

void FieldJudge::note_lead(Bytes bytes, bool is_packed, Evidence& evidence) const {
  const auto run_of = [&](uint8_t lead) {
    return std::ranges::find_if(bytes, [=](uint8_t byte) { return byte != lead; }) - bytes.begin();
  };
  evidence[Clue::LeadingZero] += run_of(is_packed ? 0 : page_.ebcdic ? 0xF0 : '0');
  evidence[Clue::LeadingSpace] += run_of(space_);
}

void FieldJudge::note_looks(Bytes bytes, Evidence& evidence) const {
  const auto space = static_cast<char>(space_);
  const std::string_view text = as_text(bytes);
  const size_t gap = text.find(std::string(2, space), text.find_first_not_of(space));
  evidence[Clue::InnerGap] += text.find_first_not_of(space, gap) != std::string_view::npos;
  const size_t formal = formal_length(bytes);
  evidence[Clue::Formal] += static_cast<int64_t>(formal);
  evidence[Clue::Brimful] +=
      formal < bytes.size() && characters_[bytes.back()] != Character::Fill && text.back() != space;
  if (formal == bytes.size()) note_lead(bytes, false, evidence);
}

void FieldJudge::blame(const Item& item, Evidence& evidence) {
  evidence.score += kFaultScore;
  ++evidence[Clue::Fault];
  if (evidence.first_faulty == nullptr) evidence.first_faulty = &item;
}

bool FieldJudge::weigh_unused(Bytes bytes, Evidence& evidence) const {
  const auto is_padding = [this](uint8_t byte) {
    return byte == space_ || characters_[byte] == Character::Fill;
  };
  if (!std::all_of(bytes.begin(), bytes.end(), is_padding)) return false;
  const auto spaces = std::count(bytes.begin(), bytes.end(), space_);
  evidence.score += kTextScore * spaces + kFillScore * (std::ssize(bytes) - spaces);
  return true;
}

std::optional<int64_t> FieldJudge::whole_number(const Item& item, Bytes bytes) {
  if (bytes.size() < item.field.size) return std::nullopt;
  if (is_fault(decode_one(item, bytes, Use::Count))) return std::nullopt;
  return values_.integers[0];
}

void FieldJudge::weigh_text(const Item& item, Bytes bytes, Evidence& evidence) const {
  // Anything may be left in a filler, or after the text of a VARCHAR.
  const bool may_hold_junk = item.is_filler() || item.length_prefix != nullptr;
  bool has_high_bytes = false;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (const size_t run = page_.ebcdic ? shifted_run(bytes.subspan(at)) : 0) {
      ++evidence[Clue::ShiftedText];
      evidence[Clue::Character] += static_cast<int64_t>(run);
      evidence.score += kTextScore * static_cast<int64_t>(run);
      at += run - 1;
      continue;
    }
    const Character character = characters_[bytes[at]];
    has_high_bytes |= !page_.ebcdic && bytes[at] >= 0x80;
    evidence[Clue::Character] += character != Character::Fill;
    evidence[Clue::LineEnd] += character == Character::LineEnd;
    if (character == Character::Plain) {
      evidence.score += kTextScore;
    } else if (character == Character::Punctuation || character == Character::Fill) {
      evidence.score += kFillScore;
    } else if (character == Character::Variant) {
      ++evidence[Clue::Variant];
    } else if (!may_hold_junk) {
      evidence.score += kControlScore;
      ++evidence[Clue::Control];
      if (evidence.first_garbled == nullptr) evidence.first_garbled = &item;
    }
  }
  if (!has_high_bytes) return;
  ++evidence[Clue::HighText];
  std::u16string units;
  evidence[Clue::Unmapped] += !own_page_.to_utf16(bytes, units);
  evidence[Clue::NotUtf8] += !utf8_.to_utf16(bytes, units);
}

void FieldJudge::weigh_blank(const Item& item, Bytes bytes, Evidence& evidence) const {
  weigh_unused(bytes, evidence);
  ++evidence[Clue::BlankNumber];
  const FieldKind kind = item.field.kind;
  const bool is_spaces = bytes.front() == space_;
  if (is_spaces && kind != FieldKind::Binary) evidence[Clue::Character] += std::ssize(bytes);

  const bool is_refused =
      kind == FieldKind::Packed ||
      (kind == FieldKind::UnsignedPacked && bytes.front() == 0xFF);  // the others are digits
  if (!is_refused || !table_.shape().is_checked(item)) return;
  ++evidence[is_spaces            ? Clue::PackedSpaces
             : bytes.front() == 0 ? Clue::PackedLowValues
                                  : Clue::PackedHighValues];
}

void FieldJudge::weigh_display(const Item& item, Bytes bytes, Evidence& evidence) {
  const bool is_valid = item.field.kind == FieldKind::Zoned
                            ? weigh_zones(item, bytes, evidence)
                            : !is_fault(decode_one(item, bytes, Use::Check));
  if (!is_valid) return blame(item, evidence);
  ++evidence[Clue::Decimal];
  evidence.score += kDigitScore * std::ssize(bytes);
  if (item.field.national) return;
  evidence[Clue::NeedlessSign] += item.field.kind == FieldKind::Zoned && !item.field.is_signed &&
                                  !is_digit(page_.numerals[bytes.back()]);
  note_lead(bytes, false, evidence);
  evidence[Clue::Character] += std::ssize(bytes);
  const uint8_t sign = item.field.sign_leading ? bytes.front() : bytes.back();
  evidence[Clue::ConvertedSign] += !page_.ebcdic && item.field.kind == FieldKind::Zoned &&
                                   is_among("{ABCDEFGHI}JKLMNOPQR", sign);
}

// Returns whether some option makes a number of the bytes.
bool FieldJudge::weigh_zones(const Item& item, Bytes bytes, Evidence& evidence) {
  const auto is_valid = [&](Use use) { return !is_fault(decode_one(item, bytes, use)); };
  const layout::Field& field = item.field;
  const bool has_sign_zone = field.is_signed && !field.sign_separate && !field.national;
  const uint8_t sign = field.sign_leading ? bytes.front() : bytes.back();
  const bool may_be_fujitsu =
      has_sign_zone && !page_.ebcdic && (sign >> 4 == 4 || sign >> 4 == 5) && (sign & 0x0F) <= 9;

  if (is_valid(Use::StandardZones)) {
    evidence[Clue::LaxZone] += own_zones_ == ZonedValidation::Strict && !is_valid(Use::StrictZones);
  } else if (may_be_fujitsu && is_valid(Use::FujitsuZones)) {
    ++evidence[Clue::OnlyFujitsu];
  } else if (has_sign_zone && is_valid(Use::Check)) {
    ++evidence[Clue::UnusualZone];
    evidence.score -= kDigitScore;
  } else {
    return own_zones_ == ZonedValidation::Hardware && is_valid(Use::Check);
  }
  evidence[Clue::SignedZoned] += has_sign_zone;
  evidence[Clue::FujitsuZone] += may_be_fujitsu;
  return true;
}

void FieldJudge::weigh_packed(const Item& item, Bytes bytes, Evidence& evidence) {
  const layout::Field& field = item.field;
  const bool has_sign = field.kind == FieldKind::Packed;
  ++evidence[Clue::Opaque];
  // The laxer validations read a pad nibble as a digit, which nothing shows to be right.
  const bool has_pad = 2 * std::ssize(bytes) - (has_sign ? 1 : 0) > field.digits;
  if ((has_pad && bytes.front() > 0x0F) || is_fault(decode_one(item, bytes, Use::Check))) {
    return blame(item, evidence);
  }
  ++evidence[Clue::Decimal];
  evidence.score += kPackedScore * std::ssize(bytes);
  note_lead(bytes, true, evidence);
  if (!has_sign) return;

  ++evidence[Clue::Packed];
  const int sign = bytes.back() & 0x0F;
  if (sign != 0xC && sign != 0xD && sign != 0xF) {
    ++evidence[Clue::RareSign];
  } else if ((sign != 0xF) != field.is_signed) {
    ++evidence[Clue::MismatchedSign];
  } else {
    evidence.score += kProperSignScore;
  }
}

void FieldJudge::weigh_binary(const Item& item, Bytes bytes, Evidence& evidence) const {
  const layout::Field& field = item.field;
  const UInt128 value = magnitude(bytes, field.is_signed, is_little(field));
  ++evidence[Clue::Opaque];
  ++evidence[Clue::Binary];
  if (field.full_range || value < static_cast<UInt128>(kPowersOfTen[field.digits])) {
    evidence.score += smallness(value, bytes);
    return;
  }
  const auto is_plain = [this](uint8_t byte) { return characters_[byte] == Character::Plain; };
  if (bytes.size() > 1 && std::all_of(bytes.begin(), bytes.end(), is_plain)) {
    return blame(item, evidence);
  }
  evidence.score += kOversizeScore;
  evidence[Clue::Oversize] += table_.shape().is_checked(item);
}

void FieldJudge::weigh_float(const Item& item, Bytes bytes, Evidence& evidence) {
  const auto value_as = [&](Use use) {
    return decode_one(item, bytes, use) == Status::Ok ? values_.floats[0] : 0;
  };
  const double hex = value_as(Use::HexFloat);
  const double ieee = value_as(Use::IeeeFloat);
  const bool is_normalized = bytes[order_ == ByteOrder::Big ? 1 : bytes.size() - 2] > 0x0F;
  ++evidence[Clue::Opaque];
  ++evidence[Clue::Float];
  if (is_moderate(ieee) || (is_normalized && is_moderate(hex))) evidence.score += kFloatScore;

  const bool is_round_hex = is_normalized && is_round(hex, bytes.size());
  const bool is_round_ieee = is_round(ieee, bytes.size());
  evidence[Clue::HexFloat] += is_round_hex && !is_round_ieee;
  evidence[Clue::IeeeFloat] += is_round_ieee && !is_round_hex;
  evidence[Clue::Unnormalized] += !is_normalized;
}

bool FieldJudge::is_blank(Bytes bytes) const {
  return is_all(bytes, space_) || is_all(bytes, 0x00) || is_all(bytes, 0xFF);
}

Status FieldJudge::decode_one(const Item& item, Bytes bytes, Use use) {
  std::unique_ptr<decode::Decoder>& decoder = decoders_[item.id][static_cast<size_t>(use)];
  if (decoder == nullptr) {
    ValueOptions options;
    options.encoding = page_.name;
    options.comp3_validation = Comp3Validation::Hardware;
    options.zoned_validation = use == Use::StandardZones ? ZonedValidation::Standard
                               : use == Use::StrictZones ? ZonedValidation::Strict
                                                         : ZonedValidation::Hardware;
    options.zoned_signs =
        use == Use::FujitsuZones ? "fujitsu" : table_.options().values.zoned_signs;
    options.byte_order = order_;
    options.byte_order_is_set = options.float_format_is_set = true;
    options.float_format = use == Use::IeeeFloat ? FloatFormat::Ieee : FloatFormat::Hex;
    options.null_if = NullIf{.spaces = true, .low_values = true, .high_values = true};
    const layout::ColumnType type = use == Use::Count
                                        ? layout::ColumnType{layout::TypeKind::Bigint}
                                        : layout::natural_type(item.field, options.float_format);
    decoder = decode::make_decoder(item.field, type, options, decode::Kernels::Scalar);
  }
  constexpr uint32_t kOffset = 0;
  decoder->decode({bytes.data(), {&kOffset, 1}}, values_);
  return values_.status[0];
}

}  // namespace cobol_fdw::probe
