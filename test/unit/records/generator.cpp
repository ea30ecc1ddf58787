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

RecordFormat format_for(Shape shape) {
  if (shape == Shape::Fixed) return RecordFormat::Fixed;
  if (shape == Shape::Text) return RecordFormat::Text;
  return shape == Shape::Computed ? RecordFormat::Computed : RecordFormat::Variable;
}

}  // namespace

Generator::Generator(Shape shape, uint32_t seed)
    : shape_(shape),
      random_(seed),
      framing_(framing_of(format_for(shape), 40 + pick(600))),
      block_size_(700 + pick(30'000)) {
  RecordOptions& options = framing_.options;
  if (shape == Shape::Zowe) options.rdw = RdwStyle::Zowe;
  if (seed % 2 == 1) {
    options.header_bytes = pick(9);
    options.trailer_bytes = pick(9);
    options.header_records = pick(3);
    options.trailer_records = pick(3) == 0 ? pick(1500) : pick(3);
  }
  framing_.measure = [](Bytes bytes) -> size_t {
    return bytes[0] << 16 | bytes[1] << 8 | bytes[2];
  };
}

std::string Generator::make_file(size_t file, size_t size, Records& expected) {
  const RecordOptions& options = framing_.options;
  bytes_.assign(options.header_bytes, 'h');
  Records records;
  while (bytes_.size() + block_.size() < size) {
    const std::string data = make_data();
    records.push_back({file, records.size(), add_record(data), data});
  }
  close_block();
  for (size_t i = options.header_records; i + options.trailer_records < records.size(); ++i) {
    expected.push_back(records[i]);
  }
  return bytes_ + std::string(options.trailer_bytes, 't');
}

std::string Generator::make_data() {
  size_t length = shape_ == Shape::Fixed ? framing_.longest : 3 + pick(framing_.longest - 3);
  const bool has_no_limit =
      shape_ != Shape::Fixed && shape_ != Shape::Variable && shape_ != Shape::Blocked;
  if (has_no_limit && pick(2000) == 0) length = pick(600'000) + 3;
  if (format_for(shape_) == RecordFormat::Variable && pick(50) == 0) length = 0;

  std::string data;
  const std::string word = std::to_string(random_());
  while (data.size() < length) data += data.empty() ? word : data;
  data.resize(length);
  if (shape_ == Shape::Computed) data.replace(0, 3, big_endian(length, 3));
  return data;
}

// Returns the offset of the record's first data byte.
uint64_t Generator::add_record(std::string data) {
  if (shape_ == Shape::Blocked || shape_ == Shape::Spanned) return add_to_blocks(data);
  if (shape_ == Shape::Variable) bytes_ += ibm_descriptor(data.size());
  if (shape_ == Shape::Zowe) bytes_ += big_endian(data.size(), 4);
  if (shape_ == Shape::Text) data += pick(9) == 0 ? "\r\n\n" : "\n";
  const uint64_t offset = bytes_.size();
  bytes_ += data;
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
