#include "test/unit/decode/column.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/copybook.hpp"
#include "cobol_fdw/layout/passes.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::decode {
namespace {

// Cells at odd distances, among bytes that no kernel may take for part of one.
class Batch {
 public:
  explicit Batch(const Strings& cells) : buffer_(kBufferMargin, '\x9A') {
    for (const std::string& cell : cells) {
      offsets_.push_back(buffer_.size());
      sizes_.push_back(cell.size());
      buffer_ += cell + std::string("\xF7\x00\x5D", offsets_.size() % 4);
    }
    buffer_.append(kBufferMargin, '\xC5');
    buffer_.shrink_to_fit();
  }

  Cells cells(bool with_sizes) const {
    return {as_bytes(buffer_).data(), offsets_,
            std::span(sizes_).first(with_sizes ? sizes_.size() : 0)};
  }

 private:
  std::string buffer_;
  std::vector<uint32_t> offsets_;
  std::vector<uint32_t> sizes_;
};

std::string show_text(const Values& values, size_t row) {
  const TextSpan span = values.texts[row];
  const std::string_view text = values.text(row);
  EXPECT_TRUE(span.offset >= kTextHeaderSize && span.offset % kTextHeaderSize == 0);
  EXPECT_LE(span.offset + span.size + kBufferMargin, values.heap.size());
  if (values.all_ascii) {
    EXPECT_TRUE(std::none_of(text.begin(), text.end(), [](char c) { return c & 0x80; }));
  }
  return std::string(text);
}

std::string show(const Values& values, size_t row) {
  constexpr std::string_view kStatuses[] = {"",           "NULL",         "<Malformed>",
                                            "<Unmapped>", "<OutOfRange>", "<Inexact>",
                                            "<TooLong>",  "<BadDate>"};
  if (values.status[row] != Status::Ok) {
    EXPECT_FALSE(values.all_ok);
    return std::string(kStatuses[static_cast<size_t>(values.status[row])]);
  }
  if (values.form == Form::Text) return show_text(values, row);
  if (values.form != Form::Float) return to_string(values.decimal(row));
  char text[32];
  return {text, std::to_chars(text, std::end(text), values.floats[row]).ptr};
}

// As the server does, so that a text too near another is spoilt.
void write_headers(Values& values) {
  for (size_t row = 0; values.form == Form::Text && row < values.count; ++row) {
    if (values.status[row] != Status::Ok) continue;
    char* const header = &values.heap.at(values.texts[row].offset - kTextHeaderSize);
    if (values.has_headers) {
      uint32_t size = 0;
      std::memcpy(&size, header, sizeof size);
      EXPECT_EQ(size, 4 * (values.texts[row].size + 4));
    }
    std::fill_n(header, kTextHeaderSize, '#');
  }
}

}  // namespace

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (hex = strip(hex); !hex.empty(); hex = strip(hex.substr(2))) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  return bytes;
}

Column::Column(std::string_view clauses, ValueOptions value_options, const LayoutOptions& layout,
               const CopybookOptions& copybook)
    : field(layout::field_of(copybook::parse_picture_option(clauses, copybook), layout)),
      type(layout::natural_type(field, value_options.float_format)),
      options(std::move(value_options)) {
  if (!options.encoding) options.encoding = "cp037";
}

Column Column::as(const ColumnType& new_type) const {
  Column column = *this;
  column.type = new_type;
  return column;
}

Strings Column::read_all(const Strings& cells, Kernels kernels, bool with_sizes) const {
  const auto reader = decoder(kernels);
  Values values;
  // From one batch a decoder may learn a quicker way to read the next.
  reader->decode(Batch(cells).cells(with_sizes), values);
  // Nothing of an earlier batch may show in a later one.
  reader->decode(Batch({std::string(cells.empty() ? 0 : cells[0].size(), '\xDC')}).cells(true),
                 values);
  reader->decode(Batch(cells).cells(with_sizes), values);
  EXPECT_EQ(values.count, cells.size());
  EXPECT_EQ(values.form, reader->form());
  EXPECT_EQ(values.scale, reader->scale());
  write_headers(values);
  Strings rows;
  for (size_t row = 0; row < values.count; ++row) {
    rows.push_back(show(values, row));
    if (is_fault(values.status[row])) {
      EXPECT_NE(reader->explain(as_bytes(cells[row]), values.status[row]).problem, "");
    }
  }
  return rows;
}

std::string Column::read_bytes(const std::string& bytes) const {
  EXPECT_EQ(bytes.size(), field.size);
  const Strings rows = read_all({bytes}, Kernels::Scalar);
  constexpr size_t kRowsForEveryFastPath = 257;
  EXPECT_EQ(rows[0], read_all(Strings(kRowsForEveryFastPath, bytes), Kernels::Vector).back());
  return rows[0];
}

std::string Column::read_text(std::string_view text) const {
  std::string bytes = encode_text(text, field, *options.encoding).value();
  while (bytes.size() < field.size) bytes += encoded_space(field, *options.encoding);
  return read_bytes(bytes);
}

std::string Column::explain(std::string_view hex) const {
  const std::string bytes = from_hex(hex);
  const auto reader = decoder();
  Values values;
  reader->decode(Batch({bytes}).cells(false), values);
  if (!is_fault(values.status[0])) return "no fault";
  const Explanation explanation = reader->explain(as_bytes(bytes), values.status[0]);
  return join({explanation.problem, explanation.reason, explanation.hint}, " | ");
}

testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != text.npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << text << " lacks " << part;
}

}  // namespace cobol_fdw::decode
