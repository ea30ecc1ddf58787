#include "generator.hpp"

namespace cobol_fdw::records {
namespace {

std::string big_endian(size_t value, size_t width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
  return bytes;
}

std::string ibm_descriptor(size_t length, char segment = 0) {
  return big_endian(length + 4, 2) + segment + '\0';
}

std::string little_endian(size_t value) {
  const std::string bytes = big_endian(value, 4);
  return {bytes.rbegin(), bytes.rend()};
}

RecordFormat format_for(Shape shape) {
  if (shape == Shape::Fixed || shape == Shape::FixedBlocks) return RecordFormat::Fixed;
  if (shape == Shape::Text || shape >= Shape::CrlfText) return RecordFormat::Text;
  return shape == Shape::Computed ? RecordFormat::Computed : RecordFormat::Variable;
}

bool is_microfocus(Shape shape) {
  return shape == Shape::Microfocus || shape == Shape::LongMicrofocus;
}

}  // namespace

Generator::Generator(Shape shape, uint32_t seed)
    : shape_(shape),
      random_(seed),
      framing_(framing_of(format_for(shape), 40 + pick(600))),
      block_size_(700 + pick(30'000)) {
  RecordOptions& options = framing_.options;
  if (shape == Shape::Zowe) options.rdw = RdwStyle::Zowe;
  if (shape == Shape::Fujitsu) options.rdw = RdwStyle::Fujitsu;
  if (shape == Shape::Halfword) options.rdw = RdwStyle::Halfword;
  if (is_microfocus(shape)) options.rdw = RdwStyle::Microfocus;
  if (shape == Shape::FixedBlocks) options.blocked = Blocked::Yes;
  if (shape == Shape::CrlfText) options.line_end = LineEnd::Crlf;
  if (shape == Shape::EscapedText) options.line_escape = LineEscape::Null;
  framing_.marks_ends = (seed + static_cast<uint32_t>(shape)) % 3 != 0;
  if (seed % 2 == 1) {
    options.header_bytes = pick(9);
    options.trailer_bytes = pick(9);
    options.header_records = pick(3);
    options.trailer_records = pick(3) == 0 ? pick(1500) : pick(3);
  }
  framing_.measure = [](const Remainder& rest) -> size_t {
    return rest.bytes[0] << 16 | rest.bytes[1] << 8 | rest.bytes[2];
  };
}

std::string Generator::make_file(size_t file, size_t size, Records& expected) {
  const RecordOptions& options = framing_.options;
  bytes_.assign(options.header_bytes, 'h');
  if (is_microfocus(shape_)) {
    add_microfocus(3, std::string(shape_ == Shape::Microfocus ? 126 : 124, '\0'));
  }
  Records records;
  while (bytes_.size() + block_.size() < size) {
    const std::string data = make_data();
    const uint64_t offset = add_record(data, records.size() < options.header_records);
    records.push_back({file, records.size(), offset, data});
  }
  close_block();
  for (size_t i = options.header_records; i + options.trailer_records < records.size(); ++i) {
    records[i].is_first = framing_.marks_ends && i == options.header_records;
    records[i].is_last = framing_.marks_ends && i + options.trailer_records + 1 == records.size();
    expected.push_back(records[i]);
  }
  return bytes_ + std::string(options.trailer_bytes, 't');
}

std::string Generator::make_data() {
  const bool is_fixed = format_for(shape_) == RecordFormat::Fixed;
  size_t length = is_fixed ? framing_.longest : 3 + pick(framing_.longest - 3);
  // A first line that outgrows the start of its file would hide that the file has CR ends.
  const bool has_no_limit = !is_fixed && shape_ != Shape::Variable && shape_ != Shape::Blocked &&
                            shape_ != Shape::Microfocus && shape_ != Shape::Halfword &&
                            shape_ != Shape::CrText;
  if (has_no_limit && pick(2000) == 0) length = pick(600'000) + 3;
  if (format_for(shape_) == RecordFormat::Variable && pick(50) == 0) length = 0;

  std::string data;
  const std::string word = std::to_string(random_());
  while (data.size() < length) data += data.empty() ? word : data;
  data.resize(length);
  if (shape_ == Shape::Computed) data.replace(0, 3, big_endian(length, 3));
  if (shape_ == Shape::CrlfText) data[pick(length - 1)] = '\n';
  for (size_t i = 0; shape_ == Shape::EscapedText && i < 4; ++i) {
    data[length - 1 - pick(2)] = "\0\0\n\r\x1A"[pick(4)];
  }
  return data;
}

// Returns the offset of the record's first data byte.
uint64_t Generator::add_record(std::string data, bool is_header) {
  if (shape_ == Shape::Blocked || shape_ == Shape::Spanned) return add_to_blocks(data);
  if (format_for(shape_) == RecordFormat::Text) return add_line(data, is_header);
  if (is_microfocus(shape_)) {
    while (pick(5) == 0)
      add_microfocus(1 + static_cast<int>(pick(2)), std::string(9 + pick(30), 'D'));
    return add_microfocus(4, data);
  }
  if (shape_ == Shape::FixedBlocks) {
    if (block_.size() + data.size() > block_size_) close_block();
    block_ += data;
    return bytes_.size() + 4 + block_.size() - data.size();
  }
  if (shape_ == Shape::Variable) bytes_ += ibm_descriptor(data.size());
  if (shape_ == Shape::Zowe) bytes_ += big_endian(data.size(), 4);
  if (shape_ == Shape::Halfword) bytes_ += big_endian(data.size(), 2);
  if (shape_ == Shape::Fujitsu) {
    bytes_ += little_endian(data.size());
    data += little_endian(data.size());
  }
  const uint64_t offset = bytes_.size();
  bytes_ += data;
  return offset;
}

uint64_t Generator::add_microfocus(int type, const std::string& data) {
  const size_t width = shape_ == Shape::Microfocus ? 2 : 4;
  bytes_ += big_endian(static_cast<size_t>(type) << (8 * width - 4) | data.size(), width);
  const uint64_t offset = bytes_.size();
  bytes_ += data;
  const size_t least = data.size() <= 4 && pick(1) == 0 ? 8 : 0;
  bytes_.append(std::max((width + data.size() + 3) / 4 * 4, least) - width - data.size(),
                " "[pick(1)]);
  return offset;
}

uint64_t Generator::add_line(const std::string& data, bool is_header) {
  const uint64_t offset = bytes_.size();
  for (const char byte : data) {
    if (shape_ == Shape::EscapedText && byte < ' ') bytes_ += '\0';
    bytes_ += byte;
  }
  const bool has_both = shape_ == Shape::CrlfText || block_size_ % 2 == 0;
  const std::string end = shape_ == Shape::CrText ? "\r" : has_both ? "\r\n" : "\n";
  bytes_ += !is_header && pick(9) == 0 ? end + end : end;
  return offset;
}

uint64_t Generator::add_to_blocks(std::string_view data) {
  const size_t least = shape_ == Shape::Spanned ? 1 : data.size();
  if (block_.size() + 4 + least > block_size_) close_block();
  const uint64_t offset = bytes_.size() + 4 + block_.size() + 4;
  for (bool is_first = true;; is_first = false) {
    const std::string_view piece = data.substr(0, block_size_ - block_.size() - 4);
    data.remove_prefix(piece.size());
    block_ += ibm_descriptor(piece.size(),
                             static_cast<char>((is_first ? 0 : 2) | (data.empty() ? 0 : 1)));
    block_ += piece;
    if (data.empty()) return offset;
    close_block();
  }
}

void Generator::close_block() {
  if (block_.empty()) return;
  const bool is_extended = block_size_ % 3 == 0;
  bytes_ +=
      is_extended ? big_endian(0x8000'0004 + block_.size(), 4) : ibm_descriptor(block_.size());
  bytes_ += block_;
  block_.clear();
}

}  // namespace cobol_fdw::records
