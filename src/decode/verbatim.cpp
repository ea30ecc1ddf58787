// A field's bytes as they are, or in hexadecimal.

#include "cobol_fdw/decode/stages.hpp"

namespace cobol_fdw::decode {
namespace {

class VerbatimDecoder final : public Decoder {
 public:
  VerbatimDecoder(size_t size, bool as_hex) : size_(size), as_hex_(as_hex) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Text, cells.count());
    out.all_ascii = as_hex_;
    for (size_t row = 0; row < out.count; ++row) {
      const Bytes bytes = cells.at(row, size_);
      if (as_hex_) {
        write_hex(bytes, out.begin_text(2 * bytes.size()));
        out.end_text(row, 2 * bytes.size());
      } else {
        out.set_text(row, as_text(bytes));
      }
    }
  }

  // Any bytes will do, so there is never a fault to explain.
  Explanation explain(Bytes, Status) override { return {}; }

  Form form() const override { return Form::Text; }

 private:
  static void write_hex(Bytes bytes, char* out) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    for (const uint8_t byte : bytes) {
      *out++ = kDigits[byte >> 4];
      *out++ = kDigits[byte & 0xF];
    }
  }

  size_t size_;
  bool as_hex_;
};

}  // namespace

DecoderPtr read_bytes(const layout::Field& field) {
  return std::make_unique<VerbatimDecoder>(field.size, false);
}

DecoderPtr read_hex(const layout::Field& field) {
  return std::make_unique<VerbatimDecoder>(field.size, true);
}

}  // namespace cobol_fdw::decode
