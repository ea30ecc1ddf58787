// Numeric-edited fields.

#include <algorithm>
#include <array>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/decode/edited_picture.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::Field;
using Progress = EditedPicture::Progress;

unsigned digit_of(char c) {
  return c >= '0' && c <= '9' ? c - '0' : 0;
}

// A picture's steps as tables. Where the digits start differs from row to row, so the branches
// that these replace would often be mispredicted.
class Automaton {
 public:
  Automaton(const EditedPicture& picture, const CodePage& page) : places_(picture.size()) {
    for (size_t byte = 0; byte < meanings_.size(); ++byte) {
      const char c = page.numerals[byte];
      const size_t kind = kKinds.find(digit_of(c) > 0 ? '1' : c);
      meanings_[byte] = {static_cast<uint8_t>(std::min(kind, kKinds.size() - 1)),
                         static_cast<uint8_t>(digit_of(c))};
    }
    for (size_t i = 0; i < places_.size(); ++i) {
      places_[i].weight = picture.holds_digit(i) ? 10 : 1;
      for (size_t kind = 0; kind < kKinds.size(); ++kind) {
        for (Progress progress = 0; progress <= EditedPicture::kRefused; ++progress) {
          places_[i].steps[kind][progress] = picture.step(progress, i, kKinds[kind]);
        }
      }
    }
  }

  Progress run(const uint8_t* bytes, uint64_t& magnitude) const {
    Progress progress = 0;
    for (const Place& place : places_) {
      const Meaning meaning = meanings_[*bytes++];
      progress = place.steps[meaning.kind][progress];
      magnitude = magnitude * place.weight + meaning.digit;
    }
    return progress;
  }

 private:
  // One of each kind of character that a picture tells apart. The last stands for all others.
  static constexpr std::string_view kKinds = "01 *$+-,./CRDB?";

  struct Meaning {
    uint8_t kind;
    uint8_t digit;
  };

  struct Place {
    uint64_t weight;
    Progress steps[kKinds.size()][EditedPicture::kRefused + 1];
  };

  std::array<Meaning, 256> meanings_;
  std::vector<Place> places_;
};

class EditedReader final : public DigitReader {
 public:
  EditedReader(const Field& field, const std::string& encoding, Kernels kernels)
      : picture_(field),
        numerals_(field, encoding),
        symbols_(field.symbols),
        digits_(field.digits),
        may_use_tables_(kernels == Kernels::Vector && !field.national &&
                        digits_ <= std::numeric_limits<int64_t>::digits10) {}

  void read(const Cells& cells, Values& out) override {
    // The tables take as long to make as a few hundred rows take to read without them.
    constexpr size_t kRowsWorthTables = 256;
    rows_read_ += cells.count();
    if (!may_use_tables_ || rows_read_ < kRowsWorthTables) {
      return read_each(cells, out, [&](const uint8_t* bytes) { return read_one(bytes); });
    }
    if (!automaton_) automaton_.emplace(picture_, numerals_.page());
    read_each(cells, out, [&](const uint8_t* bytes) {
      uint64_t magnitude = 0;
      const Progress progress = automaton_->run(bytes, magnitude);
      if (!picture_.is_complete(progress)) return read_one(bytes);
      const int64_t sign = (progress & EditedPicture::kNegative) != 0 ? -1 : 1;
      return Reading{Status::Ok, sign * static_cast<int64_t>(magnitude)};
    });
  }

  Explanation explain(Bytes bytes) const override {
    return {ErrorKind::InvalidValue, "invalid edited number",
            concat("Character ", read_one(bytes.data()).position, " does not fit the picture ",
                   to_upper(symbols_), "."),
            "Check the options encoding and decimal_point. To see the field's characters, give "
            "the column the type text and a picture option of X's."};
  }

  Int128 largest() const override { return kPowersOfTen[digits_] - 1; }

 private:
  Reading read_one(const uint8_t* bytes) const {
    if (is_hidden_zero(bytes)) return {};
    Progress progress = 0;
    Int128 magnitude = 0;
    for (size_t i = 0; i < picture_.size(); ++i) {
      const char c = numerals_.at(bytes, i);
      progress = picture_.step(progress, i, c);
      if (progress == EditedPicture::kRefused) return Reading::malformed_at(i);
      if (picture_.holds_digit(i)) magnitude = magnitude * 10 + digit_of(c);
    }
    if (!picture_.is_complete(progress)) return Reading::malformed_at(0);
    return Reading::of(magnitude, (progress & EditedPicture::kNegative) != 0);
  }

  bool is_hidden_zero(const uint8_t* bytes) const {
    for (size_t i = picture_.size(); i-- > 0;) {
      if (!picture_.hides_zero(i, numerals_.at(bytes, i))) return false;
    }
    return true;
  }

  EditedPicture picture_;
  Numerals numerals_;
  std::string symbols_;
  int digits_;
  bool may_use_tables_;
  size_t rows_read_ = 0;
  std::optional<Automaton> automaton_;
};

}  // namespace

DigitReaderPtr edited_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<EditedReader>(field, options.encoding.value(), kernels);
}

}  // namespace cobol_fdw::decode
