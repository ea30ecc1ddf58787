#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// The options as typed values, grouped by the layer that reads them. An std::optional stands where
// an option that is unset differs from one that is set to its default.
namespace cobol_fdw {

// Whose compiler wrote the file.
enum class Dialect { Ibm, Gnucobol, Microfocus };

enum class CopybookFormat { Auto, Standard, Free };
enum class DecimalPoint { Period, Comma };

struct CopybookOptions {
  CopybookFormat format = CopybookFormat::Auto;
  std::string encoding = "UTF-8";
  std::string replacing;
  std::optional<DecimalPoint> decimal_point;

  bool operator==(const CopybookOptions&) const = default;
};

enum class BinarySize { Words, BytesAndWords, AnyBytes };  // 2-4-8, 1-2-4-8, 1-8
enum class Trunc { Std, Bin };
enum class Odo { Slide, Max };
enum class Nsymbol { National, Dbcs };
enum class Varchar { Padded, Unpadded };
enum class NullIndicators { Before, After };

struct LayoutOptions {
  Dialect dialect = Dialect::Ibm;
  BinarySize binary_size = BinarySize::Words;
  std::optional<Trunc> trunc;
  std::optional<Odo> odo;
  std::optional<Nsymbol> nsymbol;
  std::optional<Varchar> varchar;
  std::optional<NullIndicators> null_indicators;

  bool slides() const { return odo != Odo::Max; }

  bool operator==(const LayoutOptions&) const = default;
};

enum class Compression { None, Gzip, Bzip2, Zstd };

struct Slice {
  uint32_t number = 1;  // from 1
  uint32_t count = 1;

  bool operator==(const Slice&) const = default;
};

// How a server whose directory is a URL is reached.
struct RemoteOptions {
  std::optional<std::string> endpoint;
  std::optional<std::string> region;
  std::optional<std::string> ca_file;
  std::optional<std::string> host_key;
  bool zos = false;
  uint32_t timeout_seconds = 60;
  bool wants_descriptors = false;  // z/OS is to send each record's descriptor
  // The OIDs that choose a user mapping. Its credentials are looked up only when they are needed.
  uint32_t server = 0;
  uint32_t role = 0;

  auto operator<=>(const RemoteOptions&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct InputOptions {
  std::optional<std::string> directory;
  RemoteOptions remote;
  std::optional<std::string> copybook;
  std::optional<std::string> copybook_text;
  std::optional<std::string> filename;
  std::optional<std::string> program;
  std::optional<Compression> compression;
  Slice slice;
  bool allow_empty = false;

  bool operator==(const InputOptions&) const = default;
};

enum class RecordFormat { Fixed, Variable, Text, Computed };
enum class RdwStyle { Ibm, Gnucobol, Zowe, Cobrix, LittleEndian, Microfocus, Fujitsu, Halfword };
enum class Blocked { Auto, Yes, No };
enum class Widths { Bytes, Characters };
enum class LineEnd { Lf, Crlf, Cr };
enum class LineEscape { None, Null };

struct RecordOptions {
  std::optional<RecordFormat> format;
  std::optional<uint32_t> length;
  std::optional<std::string> length_field;
  RdwStyle rdw = RdwStyle::Ibm;
  int32_t length_adjustment = 0;
  Blocked blocked = Blocked::Auto;
  uint32_t block_size = 27998;
  uint64_t header_bytes = 0;
  uint64_t trailer_bytes = 0;
  uint64_t header_records = 0;
  uint64_t trailer_records = 0;
  std::optional<Widths> widths;
  std::optional<LineEnd> line_end;
  std::optional<LineEscape> line_escape;

  bool operator==(const RecordOptions&) const = default;
};

enum class Comp3Validation { Strict, Lenient, Unchecked, Hardware };
enum class ZonedValidation { Standard, Hardware, Strict };
enum class ByteOrder { Big, Little, Mixed };
enum class FloatFormat { Hex, Ieee };
enum class Trim { Right, None, Left, Both };

// With no member set, this is null_if 'none'.
struct NullIf {
  bool spaces = false;
  bool low_values = false;
  bool high_values = false;
  bool set_on_column = false;
  bool NullIf::*first = nullptr;  // the one that is listed first, as which NULL is written

  bool operator==(const NullIf&) const = default;
};

struct ValueOptions {
  std::optional<std::string> encoding;
  Comp3Validation comp3_validation = Comp3Validation::Strict;
  ZonedValidation zoned_validation = ZonedValidation::Standard;
  std::optional<std::string> zoned_signs;  // "fujitsu", or the name of an EBCDIC code page
  ByteOrder byte_order = ByteOrder::Big;
  FloatFormat float_format = FloatFormat::Hex;
  bool byte_order_is_set = false;  // by the option itself or by `dialect`
  bool float_format_is_set = false;
  std::optional<int> first_year;
  Trim trim = Trim::Right;
  std::optional<NullIf> null_if;
  bool as_hex = false;                     // conversion 'hex'
  std::optional<std::string> date_format;  // format

  bool operator==(const ValueOptions&) const = default;
};

// A column's value that is not a field of the record.
enum class MetadataColumn {
  RecordNumber,
  RecordOffset,
  RecordLength,
  Record,
  RecordSha1,
  Filename,
  Layout,
  ParentRecordNumber,
  Slice,
  Errors,
  Json,
};

enum class OccursAs { Columns, Arrays };
enum class Fillers { Keep, Drop };
enum class OnError { Stop, Null, Skip };
enum class MissingFields { Error, Null };

// Which rows and columns a table has.
struct ShapeOptions {
  OccursAs occurs = OccursAs::Columns;
  std::optional<std::string> unnest;
  Fillers fillers = Fillers::Keep;
  bool include_groups = false;
  bool include_conditions = false;
  std::vector<MetadataColumn> include_metadata;
  std::optional<std::string> rules;
  std::vector<std::string> layouts;
  std::vector<std::string> parents;

  bool operator==(const ShapeOptions&) const = default;
};

struct TableOptions {
  InputOptions input;
  CopybookOptions copybook;
  LayoutOptions layout;
  RecordOptions records;
  ValueOptions values;
  ShapeOptions shape;
  OnError on_error = OnError::Stop;
  std::optional<uint64_t> reject_limit;
  std::optional<std::string> control;
  bool server_is_updatable = false;
  bool table_is_updatable = true;
  MissingFields missing_fields = MissingFields::Error;
  std::string omitted_fields;
  bool odo_is_set = false;  // by the option itself, and not just by `dialect`
  // The names of the options that the table itself has. One of these that the table cannot use is
  // an error, whereas a server's is passed over.
  std::set<std::string, std::less<>> own;

  RecordFormat record_format() const { return records.format.value_or(RecordFormat::Fixed); }
  std::string encoding() const {
    return values.encoding.value_or(record_format() == RecordFormat::Text ? "UTF-8" : "cp037");
  }

  bool operator==(const TableOptions&) const = default;
};

struct ColumnOptions {
  std::optional<std::string> field;
  std::optional<MetadataColumn> source;
  std::optional<std::string> picture;
  std::optional<std::string> null_when;
  std::optional<std::string> place;
  ValueOptions values;  // the table's, overridden by the column's own; the encoding is always set
};

}  // namespace cobol_fdw
