#pragma once

#include <random>

#include "support.hpp"

// Writes random files, independently of the code that reads them.
namespace cobol_fdw::records {

enum class Shape {
  Fixed,
  Variable,
  Zowe,
  Blocked,
  Spanned,
  Text,
  Computed,
  FixedBlocks,
  Microfocus,
  LongMicrofocus,
  Fujitsu,
  Halfword,
  CrlfText,
  CrText,
  EscapedText
};

class Generator {
 public:
  Generator(Shape shape, uint32_t seed);

  // From 0 to `most`.
  size_t pick(size_t most) { return random_() % (most + 1); }

  const Framing& framing() const { return framing_; }

  // A file of about this size. Its records, without header and trailer, are added to `expected`.
  std::string make_file(size_t file, size_t size, Records& expected);

 private:
  std::string make_data();
  uint64_t add_record(std::string data, bool is_header);
  uint64_t add_microfocus(int type, const std::string& data);
  uint64_t add_line(const std::string& data, bool is_header);
  uint64_t add_to_blocks(std::string_view data);
  void close_block();

  Shape shape_;
  std::mt19937 random_;
  Framing framing_;
  size_t block_size_;
  std::string bytes_;
  std::string block_;
};

}  // namespace cobol_fdw::records
