// From pictures and usages to how elementary items are stored.

#include <bit>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

using copybook::Category;
using copybook::Entry;
using copybook::Picture;
using copybook::Sign;
using copybook::Usage;

constexpr int kMaxWordDigits = 18;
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

bool is_sized_by_digits(Usage usage) {
  return usage == Usage::UnsignedBinary || usage == Usage::CompN;
}

uint32_t binary_size(const Picture& picture, Usage usage, const LayoutOptions& options) {
  const bool is_gnucobol = options.dialect == Dialect::Gnucobol;
  if (picture.digits > kMaxWordDigits) return fewest_bytes(picture.digits, true);
  if (is_sized_by_digits(usage)) {
    return fewest_bytes(picture.digits, picture.is_signed && !is_gnucobol);
  }
  if (options.binary_size == BinarySize::AnyBytes) {
    return fewest_bytes(picture.digits, picture.is_signed);
  }
  const uint32_t word = std::bit_ceil(fewest_bytes(picture.digits, true));
  const bool may_be_byte = options.binary_size == BinarySize::BytesAndWords ||
                           usage == Usage::LittleEndianBinary ||
                           (is_gnucobol && usage == Usage::NativeBinary);
  return may_be_byte ? word : std::max(word, 2U);
}

// GnuCOBOL stores COMP-N as it does COMP-X.
bool has_native_order(Usage usage, Dialect dialect) {
  return usage == Usage::NativeBinary || (usage == Usage::CompN && dialect == Dialect::Microfocus);
}

Field whole_bytes(uint32_t size, bool is_signed, bool native_order) {
  Field field = sized(FieldKind::Binary, size);
  field.is_signed = is_signed;
  field.full_range = true;
  field.native_order = native_order;
  return field;
}

std::optional<Field> pictureless_field(Usage usage, bool is_unsigned, Dialect dialect) {
  const auto steps_from = [&](Usage first) {
    return static_cast<int>(usage) - static_cast<int>(first);
  };
  switch (usage) {
    case Usage::ShortFloat:
      return sized(FieldKind::Float, 4);
    case Usage::LongFloat:
      return sized(FieldKind::Float, 8);
    case Usage::Index:
    case Usage::Pointer32:
      return sized(FieldKind::Raw, 4);
    case Usage::Pointer:
      return sized(FieldKind::Raw, dialect == Dialect::Ibm ? 4 : 8);
    case Usage::ProcedurePointer:
      return sized(FieldKind::Raw, 8);
    case Usage::BinaryChar:
    case Usage::BinaryShort:
    case Usage::BinaryLong:
    case Usage::BinaryDouble:
      return whole_bytes(1U << steps_from(Usage::BinaryChar), !is_unsigned, true);
    case Usage::Native2:
    case Usage::Native4:
    case Usage::Native8:
      return whole_bytes(2U << steps_from(Usage::Native2), true, false);
    default:
      return std::nullopt;
  }
}

std::optional<Field> alphanumeric_field(uint32_t positions, Usage usage,
                                        const LayoutOptions& options) {
  if (usage == Usage::Display) return sized(FieldKind::Text, positions);
  if (usage == Usage::Binary) return sized(FieldKind::Raw, positions);
  if (!is_sized_by_digits(usage) && usage != Usage::NativeBinary) return std::nullopt;
  if (positions == 0 || positions > kLongestBinary) return std::nullopt;
  const bool is_word = usage == Usage::NativeBinary && options.dialect == Dialect::Gnucobol &&
                       options.binary_size != BinarySize::AnyBytes;
  return whole_bytes(is_word ? std::bit_ceil(positions) : positions, false,
                     has_native_order(usage, options.dialect));
}

// How a PIC N is stored under the usage that applies to it.
std::optional<Field> national_field(uint32_t positions, Usage usage, const LayoutOptions& options) {
  if (usage != Usage::Display && usage != Usage::National && usage != Usage::Dbcs) {
    return std::nullopt;
  }
  Field field = sized(FieldKind::National, positions * 2);
  const bool is_bare = usage == Usage::Display;
  const Nsymbol usual = options.dialect == Dialect::Microfocus ? Nsymbol::Dbcs : Nsymbol::National;
  if (usage == Usage::Dbcs || (is_bare && options.nsymbol.value_or(usual) == Nsymbol::Dbcs)) {
    field.kind = FieldKind::Dbcs;
  } else if (options.dialect == Dialect::Gnucobol && !options.nsymbol) {
    // GnuCOBOL 3.1 gives each position two bytes, and fills them with ordinary text.
    field.kind = FieldKind::Text;
    field.needs_nsymbol = true;
  } else {
    field.needs_nsymbol = is_bare && !options.nsymbol;
    field.little_endian = options.dialect == Dialect::Microfocus;
  }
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

// GnuCOBOL 3.1 counts a byte for the V of a number that is BLANK WHEN ZERO, and for a group's SIGN
// SEPARATE in an edited number. That byte comes last, and may hold anything.
bool has_gnucobol_spare_byte(const Field& field, Sign sign) {
  if (field.kind == FieldKind::Edited) return field.is_signed && sign.separate;
  return field.kind == FieldKind::Zoned && field.blank_when_zero && field.scale > 0;
}

// A number that is stored as characters.
std::optional<Field> printed_field(const Entry& entry, Usage usage, Sign sign,
                                   const LayoutOptions& options) {
  if (usage != Usage::Display && usage != Usage::National) return std::nullopt;
  const Picture& picture = *entry.picture;
  Field field = number(FieldKind::Zoned, picture.positions, picture);
  field.blank_when_zero = entry.blank_when_zero;
  // GnuCOBOL 3.1 ignores USAGE NATIONAL on a number.
  field.national =
      usage == Usage::National && (options.dialect != Dialect::Gnucobol || options.nsymbol);
  field.little_endian = field.national && options.dialect == Dialect::Microfocus;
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
  if (options.dialect == Dialect::Gnucobol && has_gnucobol_spare_byte(field, sign)) ++field.size;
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
    case Usage::CompN:
    case Usage::LittleEndianBinary: {
      Field field = number(FieldKind::Binary, binary_size(picture, usage, options), picture);
      field.native_order = has_native_order(usage, options.dialect);
      field.little_endian = usage == Usage::LittleEndianBinary;
      field.full_range =
          usage == Usage::NativeBinary || is_sized_by_digits(usage) || options.trunc == Trunc::Bin;
      return field;
    }
    default:
      return std::nullopt;
  }
}

// Returns nothing where the picture and the usage do not go together.
std::optional<Field> pictured_field(const Entry& entry, Usage usage, Sign sign,
                                    const LayoutOptions& options) {
  const Picture& picture = *entry.picture;
  const auto text = [&](Usage own, FieldKind kind, uint32_t size) -> std::optional<Field> {
    if (usage != Usage::Display && usage != own) return std::nullopt;
    return sized(kind, size);
  };
  switch (picture.category) {
    case Category::Alphanumeric:
      // Text does not inherit a group's usage, which is meant for the group's numbers.
      return alphanumeric_field(picture.positions, entry.usage.value_or(Usage::Display), options);
    case Category::National:
      return national_field(picture.positions, usage, options);
    case Category::Dbcs:
      return text(Usage::Dbcs, FieldKind::Dbcs, picture.positions * 2);
    case Category::Utf8:
      return text(Usage::Utf8, FieldKind::Utf8, entry.byte_length.value_or(picture.positions * 4));
    case Category::Numeric:
      if (auto field = computational_field(picture, usage, options)) return field;
      [[fallthrough]];
    default:
      return printed_field(entry, usage, sign, options);
  }
}

uint32_t sync_boundary(const Field& field, Usage usage, const LayoutOptions& options) {
  const bool is_address = field.kind == FieldKind::Raw && pictureless_field(usage, false, {});
  if (field.kind != FieldKind::Binary && field.kind != FieldKind::Float && !is_address) return 1;
  if (options.dialect == Dialect::Gnucobol) return std::has_single_bit(field.size) ? field.size : 1;
  // Micro Focus aligns only under IBMCOMP, which is also what gives it IBM's sizes.
  if (options.dialect == Dialect::Microfocus && options.binary_size != BinarySize::Words) return 1;
  if (field.kind == FieldKind::Float) return field.size;
  if (is_sized_by_digits(usage)) return 1;
  return field.size <= 2 ? field.size : 4;
}

void find_varchar(Item& group) {
  if (group.children.size() != 2) return;
  const Item& length = *group.children[0];
  Item& text = *group.children[1];
  const bool is_sql_type = length.entry->is_implicit && length.field.kind == FieldKind::Binary;
  if (is_sql_type) text.length_prefix = &length;
  const auto is_plain_49 = [](const Item& item) {
    return item.entry->level == copybook::kDeepestLevel && !item.has_occurs() &&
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
  bool is_unsigned = false;
  bool synchronized = false;
};

Field inheriting_field(const Entry& entry, const Inherited& inherited,
                       const LayoutOptions& options) {
  const Usage usage = inherited.usage.value_or(Usage::Display);
  if (!entry.picture) {
    if (auto field = pictureless_field(usage, inherited.is_unsigned, options.dialect))
      return *field;
    throw item_error(entry, "has neither a PICTURE nor items below it");
  }
  auto field = pictured_field(entry, usage, inherited.sign.value_or(Sign{}), options);
  if (!field) {
    throw item_error(entry,
                     concat("has a USAGE that does not go with PICTURE ", entry.picture->text));
  }
  if (entry.sign && (field->kind != FieldKind::Zoned || !field->is_signed)) {
    throw item_error(entry, "has a SIGN clause, but is not a DISPLAY number with an S");
  }
  field->date_format = entry.date_format;
  field->justified = entry.justified;
  return *field;
}

void assign(Item& item, Inherited inherited, LayoutOptions options) {
  const Entry& entry = *item.entry;
  if (!options.trunc) options.trunc = entry.compiler_options.trunc;
  if (!options.nsymbol) options.nsymbol = entry.compiler_options.nsymbol;
  if (entry.usage) {
    inherited.usage = entry.usage;
    inherited.is_unsigned = entry.is_unsigned;
  }
  if (entry.sign) inherited.sign = entry.sign;
  // GnuCOBOL does not pass SYNC down from a group, and ignores it on an item that redefines.
  inherited.synchronized = options.dialect == Dialect::Gnucobol
                               ? entry.synchronized && !entry.redefines
                               : entry.synchronized || inherited.synchronized;

  if (item.role == Role::Elementary) {
    item.field = inheriting_field(entry, inherited, options);
    if (inherited.synchronized) {
      item.alignment = sync_boundary(item.field, inherited.usage.value_or(Usage::Display), options);
    }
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

Field field_of(const Entry& entry, const LayoutOptions& options) {
  return inheriting_field(entry, {entry.usage, entry.sign, entry.is_unsigned}, options);
}

uint32_t gnucobol_group_boundary(const Item& group) {
  const Item* holder = &group;
  while (!holder->entry->usage && holder->parent != nullptr) holder = holder->parent;
  const Usage usage = holder->entry->usage.value_or(Usage::Display);
  if (!group.entry->synchronized || group.entry->redefines) return 1;
  const std::optional<Field> fixed = pictureless_field(usage, false, Dialect::Gnucobol);
  if (fixed && fixed->kind == FieldKind::Raw) return fixed->size;
  const bool is_binary =
      usage == Usage::Binary || usage == Usage::NativeBinary || is_sized_by_digits(usage);
  const uint32_t size = group.field.size;
  return (fixed || is_binary) && std::has_single_bit(size) && size <= kLongestBinary ? size : 1;
}

void assign_fields(Item& item, const LayoutOptions& options) {
  assign(item, {}, options);
}

}  // namespace cobol_fdw::layout
