// Binary integers of 1 to 16 bytes.

#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/decode/representation.hpp"
#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;

class BinaryReader final : public DigitReader {
 public:
  BinaryReader(const Field& field, ByteOrder order, const CodePage& page, Kernels kernels)
      : page_(page),
        size_(field.size),
        is_signed_(field.is_signed),
        little_endian_(is_little_endian(field, order)),
        by_words_(kernels == Kernels::Vector) {}

  void read(const Cells& cells, Values& out) override {
    if (by_words_ && (little_endian_ ? read_words<std::endian::little>(cells, out)
                                     : read_words<std::endian::big>(cells, out))) {
      return;
    }
    read_each(cells, out, [&](const uint8_t* bytes) { return read_one(bytes); });
  }

  // Any bytes are a number, so none are Malformed.
  Explanation explain(Bytes) const override { return {}; }

  // Two bytes are letters too often by chance.
  bool spells_text(Bytes bytes) const override {
    return bytes.size() > 2 && std::all_of(bytes.begin(), bytes.end(), [&](uint8_t byte) {
             return byte != 0 && page_.ascii[byte] >= ' ' && page_.ascii[byte] <= '~';
           });
  }

  Int128 largest() const override {
    const size_t bits = 8 * size_ - (is_signed_ ? 1 : 0);
    return bits >= 127 ? kLargestWide : (Int128{1} << bits) - 1;
  }

 private:
  ScannedNumber read_one(const uint8_t* bytes) const {
    const auto byte_at = [&](size_t i) { return bytes[little_endian_ ? size_ - 1 - i : i]; };
    const bool negative = is_signed_ && byte_at(0) >= 0x80;
    UInt128 bits = negative ? ~UInt128{0} : 0;
    for (size_t i = 0; i < size_; ++i) bits = bits << 8 | byte_at(i);
    const auto number = static_cast<Int128>(bits);
    if ((number < 0) != negative || number < -kLargestWide) return {Status::OutOfRange};
    return {Status::Ok, number};
  }

  // A load and a shift for each value, which vectors would not improve on. Fails if a number is
  // too large for the form.
  template <std::endian kOrder>
  bool read_words(const Cells& cells, Values& out) const {
    if (size_ > kWordBytes)
      return out.form == Form::Wide && read_pairs_of_words<kOrder>(cells, out);
    const uint8_t* const base = cells.base;
    const size_t size = size_;
    const size_t shift = 64 - 8 * size;
    const auto fill = [&](auto* numbers, auto word_type) {
      decltype(word_type) all_bits = 0;
#pragma GCC unroll 4
      for (const uint32_t offset : cells.offsets) {
        const auto word = static_cast<decltype(word_type)>(load_high<kOrder>(base + offset, size));
        *numbers++ = word >> shift;
        all_bits |= word >> shift;
      }
      return all_bits;
    };
    if (out.form == Form::Wide) {
      is_signed_ ? fill(out.wides.data(), int64_t{}) : fill(out.wides.data(), uint64_t{});
    } else if (is_signed_) {
      fill(out.integers.data(), int64_t{});
    } else {
      return fits_word(fill(out.integers.data(), uint64_t{}));
    }
    return true;
  }

  template <std::endian kOrder>
  bool read_pairs_of_words(const Cells& cells, Values& out) const {
    const size_t high_size = size_ - kWordBytes;
    const size_t shift = 64 - 8 * high_size;
    const uint8_t* const highs = cells.base + (kOrder == std::endian::big ? 0 : kWordBytes);
    const uint8_t* const lows = cells.base + (kOrder == std::endian::big ? high_size : 0);
    const Int128 least = is_signed_ ? -kLargestWide : 0;
    Int128* numbers = out.wides.data();
    bool all_fit = true;
    for (const uint32_t offset : cells.offsets) {
      const uint64_t word = load_high<kOrder>(highs + offset, high_size);
      const uint64_t high = is_signed_ ? static_cast<int64_t>(word) >> shift : word >> shift;
      const auto number =
          static_cast<Int128>(UInt128{high} << 64 | load_word<kOrder>(lows + offset));
      *numbers++ = number;
      all_fit &= number >= least;
    }
    return all_fit;
  }

  const CodePage& page_;
  size_t size_;
  bool is_signed_;
  bool little_endian_;
  bool by_words_;
};

}  // namespace

DigitReaderPtr binary_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<BinaryReader>(field, options.byte_order,
                                        CodePage::named(options.encoding.value()), kernels);
}

}  // namespace cobol_fdw::decode
