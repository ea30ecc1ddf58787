// Text in any encoding, to UTF-8.

#include <unicode/ustring.h>

#include <algorithm>
#include <cstring>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/text_kernels.hpp"
#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;
using layout::FieldKind;
using Kind = CodePage::Kind;

constexpr size_t kMaxBytesPerUnit = 3;  // in UTF-8, for a UTF-16 unit

bool is_low_values(Bytes bytes) {
  return !bytes.empty() &&
         std::all_of(bytes.begin(), bytes.end(), [](uint8_t b) { return b == 0; });
}

template <typename Unit, typename IsPad>
std::span<const Unit> trimmed(std::span<const Unit> text, Trim trim, IsPad is_pad) {
  if (trim == Trim::Right || trim == Trim::Both) {
    while (!text.empty() && is_pad(text.back())) text = text.first(text.size() - 1);
  }
  if (trim == Trim::Left || trim == Trim::Both) {
    while (!text.empty() && is_pad(text.front())) text = text.subspan(1);
  }
  return text;
}

class TextDecoder final : public Decoder {
 public:
  TextDecoder(const Field& field, const ValueOptions& options, Kernels kernels)
      : page_(CodePage::of(field, options.encoding.value())),
        field_kind_(field.kind),
        size_(field.size),
        trim_(options.trim),
        foreign_space_(foreign_space(field, options.encoding.value())),
        may_be_utf16_(field.kind == FieldKind::Text && field.needs_nsymbol),
        is_wide_(field.kind == FieldKind::Dbcs || page_.kind == Kind::DoubleByte),
        has_kernel_(kernels == Kernels::Vector && page_.has_plain_text && !is_wide_ &&
                    !may_be_utf16_ && !foreign_space_) {}

  void decode(const Cells& cells, Values& out) override {
    out.reset(Form::Text, cells.count());
    const PlainText plain =
        has_kernel_ ? read_plain_text(page_, trim_, size_, cells, out) : PlainText::None;
    if (plain == PlainText::All) return;
    for (size_t row = 0; row < out.count; ++row) {
      const Bytes bytes = cells.at(row, size_);
      if (is_low_values(bytes)) {
        out.mark(row, Status::Null);
      } else if (is_foreign_blank(bytes)) {
        out.set_text(row, std::string(trim_ == Trim::None ? size_ / page_.space.size() : 0, ' '));
      } else if (is_misread_utf16(bytes)) {
        out.mark(row, Status::Malformed);
      } else if (plain == PlainText::None || !is_ascii(out.text(row))) {
        // The kernel has found where the padding starts.
        const bool is_trimmed = plain != PlainText::None && trim_ == Trim::Right;
        const bool mapped =
            page_.kind == Kind::SingleByte
                ? look_up(is_trimmed ? bytes.first(out.texts[row].size) : bytes, row, out)
                : convert(bytes, row, out);
        if (!mapped) out.mark(row, Status::Unmapped);
      }
    }
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault == Status::Malformed) {
      return {ErrorKind::InvalidValue, "invalid national text",
              may_be_utf16_ ? "The bytes look like UTF-16, which GnuCOBOL 3.1 does not write."
                            : "The text ends in spaces that have the other byte order.",
              may_be_utf16_ ? "Set the option nsymbol to 'national'."
                            : "Give the column a picture option of X's, and the encoding "
                              "'UTF-16BE' or 'UTF-16LE'."};
    }
    Explanation explanation{ErrorKind::Untranslatable,
                            concat("invalid text for encoding ", quote(page_.name)),
                            "The bytes are not a sequence of this encoding's characters.",
                            "Set the option encoding to the file's code page, or declare the "
                            "column as bytea."};
    if (field_kind_ == FieldKind::National || field_kind_ == FieldKind::Utf8) {
      explanation.hint =
          "The field's usage decides its encoding. To read it in the file's, give the column a "
          "picture option of X's.";
    } else if (page_.kind == Kind::SingleByte && is_wide_) {
      explanation.reason = "The field is double-byte, and the encoding has only single bytes.";
      explanation.hint = "Set the option encoding to a mixed code page, such as ibm-930.";
    } else if (page_.kind == Kind::SingleByte) {
      const auto unmapped = std::find_if(bytes.begin(), bytes.end(), [&](uint8_t byte) {
        return page_.characters[byte].size == 0;
      });
      explanation.reason = concat("Byte ", unmapped - bytes.begin(), " is 0x",
                                  to_hex({unmapped, 1}), ", which is no character.");
    }
    return explanation;
  }

  Form form() const override { return Form::Text; }

 private:
  bool is_foreign_blank(Bytes bytes) const {
    return foreign_space_ && bytes.size() == size_ && size_ > 0 &&
           std::all_of(bytes.begin(), bytes.end(), [&](uint8_t b) { return b == *foreign_space_; });
  }

  // UTF-16 of the wrong byte order is still valid, but its padding gives it away.
  bool is_misread_utf16(Bytes bytes) const {
    if (may_be_utf16_) return !bytes.empty() && bytes[0] == 0;
    return field_kind_ == FieldKind::National && bytes.size() >= 2 && bytes.size() % 2 == 0 &&
           bytes[bytes.size() - 2] == static_cast<uint8_t>(page_.space[1]) &&
           bytes.back() == static_cast<uint8_t>(page_.space[0]);
  }

  bool look_up(Bytes bytes, size_t row, Values& out) const {
    const auto is_pad = [&](uint8_t byte) { return page_.ascii[byte] == ' '; };
    // Each half of a double-byte character would pass for a character of its own.
    if (is_wide_ && !std::all_of(bytes.begin(), bytes.end(), is_pad)) return false;

    bytes = trimmed(bytes, trim_, is_pad);
    char* const text = out.begin_text(kMaxBytesPerUnit * bytes.size());
    size_t size = 0;
    for (const uint8_t byte : bytes) {
      const CodePage::Character character = page_.characters[byte];
      if (character.size == 0) return false;
      std::memcpy(text + size, character.utf8.data(), character.utf8.size());
      size += character.size;
    }
    out.end_text(row, size);
    if (size != bytes.size()) out.all_ascii = false;
    return true;
  }

  bool convert(Bytes bytes, size_t row, Values& out) {
    if (is_wide_ && page_.ebcdic) {
      if (!frame_pairs(bytes)) return false;
      bytes = framed_;
    }
    if (!page_.to_utf16(bytes, units_)) return false;
    std::replace(units_.begin(), units_.end(), u'\0', u' ');
    const auto units = trimmed<char16_t>(units_, trim_, [&](char16_t unit) {
      return unit == u' ' || (is_wide_ && unit == u'\u3000');
    });

    const size_t room = kMaxBytesPerUnit * units.size();
    UErrorCode status = U_ZERO_ERROR;
    int32_t size = 0;
    u_strToUTF8(out.begin_text(room), room, &size, units.data(), units.size(), &status);
    if (U_FAILURE(status)) return false;
    out.end_text(row, size);
    if (static_cast<size_t>(size) != units.size()) out.all_ascii = false;
    return true;
  }

  // Makes bare EBCDIC pairs fit for the converter, which knows no pair of low-values, and in a
  // mixed page takes pairs only after a shift.
  bool frame_pairs(Bytes bytes) {
    framed_.assign(page_.kind == Kind::Shifted ? 1 : 0, CodePage::kShiftOut);
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i] == CodePage::kShiftOut || bytes[i] == CodePage::kShiftIn) return false;
      const size_t partner = i ^ 1;
      const bool is_low = bytes[i] == 0 && partner < bytes.size() && bytes[partner] == 0;
      framed_.push_back(is_low ? page_.space[0] : bytes[i]);
    }
    return true;
  }

  const CodePage& page_;
  FieldKind field_kind_;
  size_t size_;
  Trim trim_;
  std::optional<uint8_t> foreign_space_;
  bool may_be_utf16_;
  bool is_wide_;
  bool has_kernel_;
  std::vector<uint8_t> framed_;
  std::u16string units_;
};

}  // namespace

DecoderPtr read_text(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<TextDecoder>(field, options, kernels);
}

}  // namespace cobol_fdw::decode
