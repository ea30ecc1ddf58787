#include "cobol_fdw/scan/input.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/file_part.hpp"
#include "cobol_fdw/scan/ascii.hpp"
#include "cobol_fdw/scan/expectations.hpp"

namespace cobol_fdw::scan {
namespace {

Error needs(std::string_view option, std::string_view what) {
  return {ErrorKind::OptionValue, concat("option ", quote(option), " needs ", what)};
}

void check_line_options(const table::Table& table) {
  const TableOptions& options = table.options();
  if (options.record_format() != RecordFormat::Text) {
    for (const std::string_view option : {"widths", "line_end", "line_escape"}) {
      if (options.own.contains(option)) throw needs(option, "record_format 'text'");
    }
    return;
  }
  const decode::CodePage& page = decode::CodePage::named(options.encoding());
  if (options.own.contains("widths") && options.records.widths == Widths::Characters &&
      page.kind != decode::CodePage::Kind::SingleByte &&
      page.kind != decode::CodePage::Kind::MultiByte) {
    throw Error(ErrorKind::OptionValue,
                concat("cannot count the characters of lines in encoding ", quote(page.name)))
        .with_hint("Fields in a double-byte code page have widths in bytes: set widths 'bytes'.");
  }
  const layout::Item* field =
      options.records.line_escape ? nullptr : find_opaque_field(table.layout());
  if (field == nullptr) return;
  throw Error(ErrorKind::OptionValue,
              concat("field ", quote(field->name()), " may hold the bytes that end a line"))
      .with_detail("It is packed, binary or float, and record_format is 'text'.")
      .with_hint(
          "Set line_escape 'null' if a zero byte comes before each byte below X'20', as Micro "
          "Focus writes, or 'none' if no value holds a line end. A text-mode transfer ruins such "
          "fields, and no option repairs that.");
}

void check_descriptor_options(const TableOptions& table) {
  const RecordOptions& options = table.records;
  const bool is_variable = table.record_format() == RecordFormat::Variable;
  const bool has_blocks =
      table.record_format() == RecordFormat::Fixed && options.blocked == Blocked::Yes;
  if (options.length_adjustment != 0 && !is_variable && !has_blocks && !options.length_field) {
    throw needs("length_adjustment", "record_format 'vb' or record_length_field");
  }
  const bool may_have_blocks =
      is_variable && options.blocked != Blocked::No && records::may_have_blocks(options.rdw);
  if (table.own.contains("block_size") && !has_blocks && !may_have_blocks) {
    throw needs("block_size", "a file with blocks")
        .with_hint("Set blocked 'true', or drop block_size.");
  }
  if (!is_variable) return;
  const auto refuse = [&](std::string_view option) {
    throw Error(ErrorKind::OptionValue, concat("option ", quote(option), " does not suit rdw '",
                                               rdw_name(options.rdw), "'"));
  };
  if (options.length_adjustment != 0 && options.rdw == RdwStyle::Microfocus) {
    refuse("length_adjustment");
  }
  if (options.blocked == Blocked::Yes && table.own.contains("blocked") &&
      !records::may_have_blocks(options.rdw)) {
    refuse("blocked");
  }
}

void check_column_options(const table::Table& table) {
  for (const table::Column& column : table.columns()) {
    const ValueOptions& values = column.options.values;
    if (values.zoned_signs == table.options().values.zoned_signs || !is_ebcdic(*values.encoding)) {
      continue;
    }
    throw Error(ErrorKind::OptionValue,
                concat("option \"zoned_signs\" of column ", quote(column.name),
                       " does not suit encoding ", quote(*values.encoding)))
        .with_hint("It is for files in ASCII. Set the option encoding too, or drop zoned_signs.");
  }
}

void check_record_options(const table::Table& table) {
  const RecordOptions& options = table.options().records;
  const RecordFormat format = table.options().record_format();
  const uint32_t layout_length = table.layout().length();
  if (format == RecordFormat::Fixed && table.record_length() < layout_length) {
    throw Error(ErrorKind::OptionValue, "option \"record_length\" is below the layout's length")
        .with_detail(concat("It is ", table.record_length(), ", and the layout has ",
                            count_of(layout_length, "byte"), "."));
  }
  if (options.length_field && format != RecordFormat::Computed) {
    throw needs("record_length_field", "record_format 'computed'");
  }
  if (format == RecordFormat::Computed && !options.length_field && options.trailer_records > 0 &&
      table.shape().uses_last()) {
    throw Error(ErrorKind::OptionValue,
                "WHEN LAST cannot be used with trailer_records under record_format 'computed'")
        .with_detail("The last record's length would have to be known before the trailer's.")
        .with_hint("Skip the trailer with trailer_bytes.");
  }
  check_descriptor_options(table.options());
  check_line_options(table);
}

OpenInput open_files(const table::Table& table, const InputOptions& options,
                     std::vector<storage::Object> files, records::SharedCursor* cursor,
                     records::RecordRange wanted) {
  records::Input input = input_of(options, std::move(files));
  input.wanted = wanted;
  input.needs_history = !table.options().shape.parents.empty();
  const auto is_plain = [&](const storage::Object& file) { return input.is_plain(file); };
  OpenInput opened{nullptr, names_of(input.files), std::ranges::all_of(input.files, is_plain),
                   !input.storage->abilities().can_reread};
  opened.reader = records::open_reader(std::move(input), framing_of(table), cursor);
  return opened;
}

class RecordInMemory final : public records::Reader {
 public:
  explicit RecordInMemory(Bytes record)
      : bytes_(record.size() + 2 * kBufferMargin), length_(record.size()) {
    std::copy(record.begin(), record.end(), &bytes_[kBufferMargin]);
    batch_.base = &bytes_[kBufferMargin];
    batch_.starts = {&start_, 1};
    batch_.lengths = {&length_, 1};
    batch_.shortest = batch_.longest = length_;
  }

  const records::Batch* next() override { return count_remaining() > 0 ? &batch_ : nullptr; }
  uint64_t count_remaining() override { return std::exchange(remaining_, 0); }
  uint64_t bytes_read() const override { return length_; }
  uint64_t bytes_total() const override { return length_; }

 private:
  std::vector<uint8_t> bytes_;
  uint32_t start_ = 0;
  uint32_t length_;
  uint64_t remaining_ = 1;
  records::Batch batch_;
};

}  // namespace

std::vector<storage::Object> find_files(const InputOptions& options) {
  try {
    if (const auto& pattern = storage::pattern_of(options)) {
      return storage::storage_for(options)->list(*pattern);
    }
  } catch (storage::NoMatch& error) {
    if (error.names_one_file) throw;
    if (options.allow_empty) return {};
    if (error.hint.empty()) error.hint = "Set the option allow_empty if there may be no file.";
    throw;
  }
  throw Error(ErrorKind::OptionValue,
              R"(option "filename" or "program" is required to scan a table)")
      .with_hint("Without one, the table only gives its columns to cobol_decode and cobol_read.");
}

records::Input input_of(const InputOptions& options, std::vector<storage::Object> files) {
  return {storage::storage_for(options), std::move(files),
          storage::pattern_of(options).value_or(""), options.compression, options.slice};
}

std::vector<size_t> files_of_slice(const InputOptions& options,
                                   const std::vector<storage::Object>& files) {
  const std::vector<records::FilePart> parts = records::plan_parts(input_of(options, files), {});
  std::vector<size_t> indexes;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].kind != records::FilePart::Kind::None) indexes.push_back(i);
  }
  return indexes;
}

records::Framing framing_of(const table::Table& table) {
  check_record_options(table);
  check_column_options(table);
  const TableOptions& options = table.options();
  records::Framing framing;
  framing.options = options.records;
  framing.ebcdic = is_ebcdic(options.encoding());
  framing.longest = options.record_format() == RecordFormat::Fixed ? table.record_length()
                                                                   : table.layout().length();
  if (options.record_format() == RecordFormat::Computed) framing.measure = make_measure(table);
  framing.expected = expectations_of(table);
  framing.marks_ends = table.shape().uses_places();
  if (!options.values.encoding && framing.ebcdic) {
    framing.is_unexpected_ascii = [&table](const records::Batch& batch) {
      return looks_like_ascii(table, batch);
    };
  }
  return framing;
}

std::vector<std::string> names_of(const std::vector<storage::Object>& files) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const storage::Object& file : files) names.push_back(file.name);
  return names;
}

uint64_t first_number_from(const table::Table& table, uint64_t offset) {
  const uint64_t header = table.options().records.header_bytes;
  return offset <= header ? 0 : (offset - header - 1) / std::max(table.record_length(), 1U) + 1;
}

OpenInput open_input(const table::Table& table, std::vector<storage::Object> files,
                     records::SharedCursor* cursor, records::RecordRange wanted) {
  return open_files(table, table.options().input, std::move(files), cursor, wanted);
}

OpenInput open_input(const table::Table& table, const InputOptions& input,
                     std::vector<storage::Object> files) {
  return open_files(table, input, std::move(files), nullptr, {});
}

OpenInput open_record(Bytes record) {
  if (record.size() > kMaxRecordBytes) {
    throw Error(ErrorKind::LimitExceeded,
                concat("record is longer than the limit of ", kMaxRecordBytes >> 20, " MiB"));
  }
  return {std::make_unique<RecordInMemory>(record), {}};
}

}  // namespace cobol_fdw::scan
