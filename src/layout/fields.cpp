// From pictures and usages to how elementary items are stored.

#include <bit>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/levels.hpp"
#include "cobol_fdw/copybook/messages.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

using copybook::Category;
using copybook::Entry;
using copybook::Picture;
using copybook::Sign;
using copybook::Usage;

constexpr int kMostWordDigits = 18;
constexpr uint32_t kLongestBinary = 16;

Field sized(FieldKind kind, uint32_t size) {
  Field field;
  field.kind = kind;
  field.size = size;
  return field;
}

uint32_t fewest_bytes(int digits, bool sign_bit) {
  uint32_t bits = sign_bit ? 1 : 0;
  for (Int128 rest = kPowersOfTen[digits] - 1; rest > 0; rest >>= 1) ++bits;
  return (bits + 7) / 8;
}

uint32_t binary_size(const Picture& picture, Usage usage, BinarySize sizing) {
  if (picture.digits > kMostWordDigits) return fewest_bytes(picture.digits, true);
  if (usage == Usage::UnsignedBinary || sizing == BinarySize::AnyBytes) {
    return fewest_bytes(picture.digits, picture.is_signed);
  }
  const uint32_t word = std::bit_ceil(fewest_bytes(picture.digits, true));
  return sizing == BinarySize::Words ? std::max(word, 2U) : word;
}

std::optional<Field> pictureless_field(Usage usage) {
  switch (usage) {
    case Usage::ShortFloat:
      return sized(FieldKind::Float, 4);
    case Usage::LongFloat:
      return sized(FieldKind::Float, 8);
    case Usage::Index:
    case Usage::Pointer:
      return sized(FieldKind::Raw, 4);
    case Usage::ProcedurePointer:
      return sized(FieldKind::Raw, 8);
    default:
      return std::nullopt;
  }
}

std::optional<Field> alphanumeric_field(uint32_t positions, Usage usage) {
  if (usage == Usage::Display) return sized(FieldKind::Text, positions);
  if (usage == Usage::Binary) return sized(FieldKind::Raw, positions);
  if (usage != Usage::UnsignedBinary && usage != Usage::NativeBinary) return std::nullopt;
  if (positions > kLongestBinary) return std::nullopt;
  Field field = sized(FieldKind::Binary, positions);
  field.full_range = true;
  field.native_order = usage == Usage::NativeBinary;
  return field;
}

// What a number has whatever its usage.
Field number(FieldKind kind, uint32_t size, const Picture& picture) {
  Field field = sized(kind, size);
  field.digits = picture.digits;
  field.scale = picture.scale;
  field.is_signed = picture.is_signed;
  return field;
}

// A number that is stored as characters.
std::optional<Field> printed_field(const Entry& entry, Usage usage, Sign sign) {
  if (usage != Usage::Display && usage != Usage::National) return std::nullopt;
  const Picture& picture = *entry.picture;
  Field field = number(FieldKind::Zoned, picture.positions, picture);
  field.blank_when_zero = entry.blank_when_zero;
  field.national = usage == Usage::National;
  if (picture.category != Category::Numeric) {
    const bool is_edited = picture.category == Category::NumericEdited;
    field.kind = is_edited ? FieldKind::Edited : FieldKind::ExternalFloat;
    field.symbols = picture.symbols;
    field.decimal_point = picture.decimal_point;
  } else if (picture.is_signed) {
    if (field.national && !sign.separate)
      throw item_error(entry, "is national and needs SIGN SEPARATE");
    field.sign_leading = sign.leading;
    field.sign_separate = sign.separate;
    field.size += sign.separate ? 1 : 0;
  }
  if (field.national) field.size *= 2;
  return field;
}

std::optional<Field> computational_field(const Picture& picture, Usage usage,
                                         const LayoutOptions& options) {
  switch (usage) {
    case Usage::UnsignedPacked:
      if (!picture.is_signed) {
        return number(FieldKind::UnsignedPacked, (picture.digits + 1) / 2, picture);
      }
      [[fallthrough]];
    case Usage::Packed:
      return number(FieldKind::Packed, picture.digits / 2 + 1, picture);
    case Usage::Binary:
    case Usage::NativeBinary:
    case Usage::UnsignedBinary:
    case Usage::LittleEndianBinary: {
      Field field =
          number(FieldKind::Binary, binary_size(picture, usage, options.binary_size), picture);
      field.native_order = usage == Usage::NativeBinary;
      field.little_endian = usage == Usage::LittleEndianBinary;
      field.full_range =
          field.native_order || usage == Usage::UnsignedBinary || options.trunc == Trunc::Bin;
      return field;
    }
    default:
      return std::nullopt;
  }
}

// Nothing where the picture and the usage do not go together.
std::optional<Field> pictured_field(const Entry& entry, Usage usage, Sign sign,
                                    const LayoutOptions& options) {
  const Picture& picture = *entry.picture;
  const auto text = [&](Usage own, FieldKind kind, uint32_t size) -> std::optional<Field> {
    if (usage != Usage::Display && usage != own) return std::nullopt;
    return sized(kind, size);
  };
  switch (picture.category) {
    case Category::Alphanumeric:
      // A group's usage is meant for its numbers.
      return alphanumeric_field(picture.positions, entry.usage.value_or(Usage::Display));
    case Category::National:
      if (usage == Usage::Dbcs) return sized(FieldKind::Dbcs, picture.positions * 2);
      return text(Usage::National, FieldKind::National, picture.positions * 2);
    case Category::Dbcs:
      return text(Usage::Dbcs, FieldKind::Dbcs, picture.positions * 2);
    case Category::Utf8:
      return text(Usage::Utf8, FieldKind::Utf8, entry.byte_length.value_or(picture.positions * 4));
    case Category::Numeric:
      if (auto field = computational_field(picture, usage, options)) return field;
      [[fallthrough]];
    default:
      return printed_field(entry, usage, sign);
  }
}

uint32_t sync_boundary(const Field& field, std::optional<Usage> usage) {
  if (field.kind == FieldKind::Float) return field.size;
  if (field.kind == FieldKind::Binary && usage != Usage::UnsignedBinary) {
    return field.size <= 2 ? field.size : 4;
  }
  return usage && pictureless_field(*usage) ? 4 : 1;
}

void find_varchar(Item& group) {
  if (group.children.size() != 2) return;
  const Item& length = *group.children[0];
  Item& text = *group.children[1];
  const auto is_plain_49 = [](const Item& item) {
    return item.entry->level == copybook::kDeepestLevel && !item.is_table() &&
           !item.entry->redefines;
  };
  if (is_plain_49(length) && is_plain_49(text) && length.field.kind == FieldKind::Binary &&
      length.field.size == 2 && length.field.scale == 0 && text.field.is_text()) {
    text.length_prefix = &length;
  }
}

struct Inherited {
  std::optional<Usage> usage;
  std::optional<Sign> sign;
  bool synchronized = false;
};

void assign(Item& item, Inherited inherited, const LayoutOptions& options) {
  const Entry& entry = *item.entry;
  if (entry.usage) inherited.usage = entry.usage;
  if (entry.sign) inherited.sign = entry.sign;
  inherited.synchronized = inherited.synchronized || entry.synchronized;

  if (item.role == Role::Elementary) {
    item.field = field_of(entry, options, inherited.usage, inherited.sign);
    if (inherited.synchronized) item.alignment = sync_boundary(item.field, inherited.usage);
    return;
  }
  if (entry.picture) throw item_error(entry, "has both a PICTURE and items below it");
  for (Item* child : item.children) {
    assign(*child, inherited, options);
    item.alignment = std::max(item.alignment, child->alignment);
  }
  find_varchar(item);
}

}  // namespace

Field field_of(const Entry& entry, const LayoutOptions& options, std::optional<Usage> group_usage,
               std::optional<Sign> group_sign) {
  const Usage usage = entry.usage.value_or(group_usage.value_or(Usage::Display));
  if (!entry.picture) {
    if (const auto field = pictureless_field(usage)) return *field;
    throw item_error(entry, "has neither a PICTURE nor items below it");
  }
  const auto field =
      pictured_field(entry, usage, entry.sign.value_or(group_sign.value_or(Sign{})), options);
  if (!field) {
    throw item_error(entry,
                     concat("has a USAGE that does not go with PICTURE ", entry.picture->text));
  }
  if (entry.sign && (field->kind != FieldKind::Zoned || !field->is_signed)) {
    throw item_error(entry, "has a SIGN clause, but is not a DISPLAY number with an S");
  }
  return *field;
}

void assign_fields(Item& item, const LayoutOptions& options) {
  assign(item, {}, options);
}

}  // namespace cobol_fdw::layout
