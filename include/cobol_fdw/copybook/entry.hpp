#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/base/decimal.hpp"
#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/copybook/picture.hpp"

// A copybook as it is written. Sizes, offsets and what entries inherit are the business of layout/.
namespace cobol_fdw::copybook {

struct TextPosition {
  std::shared_ptr<const std::string> source;  // for messages: copybook "sales.cpy"
  uint32_t line = 0;
  uint32_t column = 0;
};

// An error whose context gives the source, line and column.
Error error_at(const TextPosition& position, std::string message,
               ErrorKind kind = ErrorKind::Copybook);

// A data name: YY OF CLOSED, CLOSED.YY, CELL(2, 1) or KIND(1:2). Names are in upper case.
struct Reference {
  struct Substring {
    uint32_t start = 1;
    std::optional<uint32_t> length;
  };

  std::string name;
  std::vector<std::string> qualifiers;  // innermost first
  std::vector<uint32_t> subscripts;
  std::optional<Substring> substring;
};

struct Literal {
  enum class Kind {
    Text,    // '..', Z'..', N'..', G'..' and NX'..' as UTF-8; SPACE and QUOTE are repeated text
    Bytes,   // X'..'; LOW-VALUE, HIGH-VALUE and NULL are repeated bytes
    Number,  // `text` has the digits as written, for comparisons with text; ZERO is a repeated 0
  };

  Kind kind = Kind::Text;
  std::string text;
  Decimal number;
  bool repeated = false;  // fills its field: ALL, or a figurative constant
};

// One value of a level 88 entry, or a THRU range.
struct ValueRange {
  Literal low;
  std::optional<Literal> high;
};

enum class Usage {
  Display,
  Binary,              // COMP, COMP-4, BINARY
  NativeBinary,        // COMP-5
  UnsignedBinary,      // COMP-X
  LittleEndianBinary,  // COMP-9
  Packed,              // COMP-3, PACKED-DECIMAL
  UnsignedPacked,      // COMP-6, COMP-3U
  ShortFloat,          // COMP-1
  LongFloat,           // COMP-2
  National,
  Dbcs,  // DISPLAY-1
  Utf8,
  Index,
  Pointer,           // POINTER, FUNCTION-POINTER, OBJECT REFERENCE: the size of an address
  ProcedurePointer,  // 8 bytes
  Pointer32,
  CompN,
  // The name gives the size of the rest, so they have no picture.
  BinaryChar,
  BinaryShort,
  BinaryLong,
  BinaryDouble,
  Native2,
  Native4,
  Native8,
};

// What a CBL or PROCESS line says about storage.
struct CompilerOptions {
  std::optional<Trunc> trunc;
  std::optional<Nsymbol> nsymbol;
};

// How many columns an EXEC SQL DECLARE TABLE lists, and how many items its record has for them.
struct TableMatch {
  size_t columns = 0;
  size_t items = 0;
};

struct Sign {
  bool leading = false;
  bool separate = false;
};

struct Occurs {
  // The minimum is 1 where it is omitted. Without DEPENDING ON it equals max, except in OCCURS 0
  // TO 1.
  uint32_t min = 0;
  uint32_t max = 0;  // 0 for UNBOUNDED
  std::optional<Reference> depending_on;
};

struct Renames {
  Reference first;
  std::optional<Reference> last;
};

struct Entry {
  TextPosition position;
  int level = 0;
  std::string name;  // in upper case, with any unreplaced :TAG: as written; empty for FILLER
  std::optional<std::string> redefines;
  std::optional<Picture> picture;
  std::optional<uint32_t> byte_length;  // PIC U BYTE-LENGTH n
  std::optional<Usage> usage;           // GROUP-USAGE too
  std::optional<Sign> sign;
  std::optional<Occurs> occurs;
  bool synchronized = false;
  bool blank_when_zero = false;
  bool justified = false;
  // The VALUE clause, which only a writer needs. So one that cannot be understood is no error in
  // itself, and leaves `initial_value` null.
  bool has_value_clause = false;
  std::shared_ptr<const Literal> initial_value;
  bool is_unsigned = false;  // BINARY-LONG UNSIGNED and the like
  std::string date_format;   // from IBM i's FORMAT clause, in to_timestamp's notation
  bool is_implicit = false;  // storage that the copybook does not list, which gets no column
  bool is_nullable = false;  // the item, or VARCHAR pair, of a declared column that may be NULL
  std::optional<TableMatch> declared;  // on the first entry of a record that has a DECLARE TABLE
  CompilerOptions compiler_options;    // on outermost entries
  std::optional<Renames> renames;      // level 66
  std::vector<ValueRange> values;      // level 88
  // In source order. A level 88 entry is a child of its item, and a level 66 entry of its 01.
  std::vector<Entry> children;
};

inline constexpr int kRecordLevel = 1;
inline constexpr int kDeepestLevel = 49;
inline constexpr int kRenamesLevel = 66;
inline constexpr int kLoneLevel = 77;
inline constexpr int kConstantLevel = 78;
inline constexpr int kConditionLevel = 88;

// Whether an entry is part of no other.
inline bool is_outermost(const Entry& entry) {
  return entry.level == kRecordLevel || entry.level == kLoneLevel;
}

// Whether an entry only gives a name to the bytes or values of others.
inline bool is_alias(const Entry& entry) {
  return entry.level == kRenamesLevel || entry.level == kConditionLevel;
}

// Quotes a copybook's text for a message, and cuts it short if it is long.
std::string excerpt(std::string_view text);

// Names an entry for a message: item "NAME".
std::string item_name(const Entry& entry);

// An error at an entry, whose message is the item's name and then what is wrong with it.
Error item_error(const Entry& entry, std::string_view what, ErrorKind kind = ErrorKind::Copybook);

}  // namespace cobol_fdw::copybook
