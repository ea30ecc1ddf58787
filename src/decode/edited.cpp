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
  // Rows that are read side by side, since each step in a row waits for the one before.
  static constexpr size_t kRows = 4;

  struct Outcome {
    size_t progress = 0;
    uint64_t magnitude = 0;
  };

  Automaton(const EditedPicture& picture, const CodePage& page) : places_(picture.size()) {
    for (size_t byte = 0; byte < digits_.size(); ++byte) {
      const char c = page.numerals[byte];
      const size_t kind = std::min(kKinds.find(digit_of(c) > 0 ? '1' : c), kKinds.size() - 1);
      first_steps_[byte] = kind * kStates;
      digits_[byte] = digit_of(c);
    }
    for (size_t i = 0; i < places_.size(); ++i) {
      places_[i].weight = picture.holds_digit(i) ? 10 : 1;
      for (size_t step = 0; step < places_[i].steps.size(); ++step) {
        places_[i].steps[step] = picture.step(step % kStates, i, kKinds[step / kStates]);
      }
    }
  }

  std::array<Outcome, kRows> run(const std::array<const uint8_t*, kRows>& fields) const {
    std::array<Outcome, kRows> outcomes;
    size_t at = 0;
    for (const Place& place : places_) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kRows; ++i) {
        const uint8_t byte = fields[i][at];
        outcomes[i].progress = place.steps[first_steps_[byte] + outcomes[i].progress];
        outcomes[i].magnitude = outcomes[i].magnitude * place.weight + digits_[byte];
      }
      ++at;
    }
    return outcomes;
  }

 private:
  // One of each kind of character that a picture tells apart. The last stands for all others.
  static constexpr std::string_view kKinds = "01 *$+-,./CRDB?";
  static constexpr size_t kStates = EditedPicture::kRefused + 1;

  struct Place {
    uint64_t weight;
    std::array<Progress, kKinds.size() * kStates> steps;  // by kind, then by progress
  };

  std::array<uint8_t, 256> first_steps_;  // of each byte's kind
  std::array<uint8_t, 256> digits_;
  std::vector<Place> places_;
};

// An automaton takes as long to make as a few hundred rows take to read without it, and copybooks
// repeat a few pictures, so the latest are kept for other columns and queries.
std::shared_ptr<const Automaton> automaton_for(const EditedPicture& picture, const CodePage& page) {
  constexpr size_t kMaxKept = 32;
  struct Kept {
    EditedPicture picture;
    const CodePage* page;
    std::shared_ptr<const Automaton> automaton;
  };
  static std::vector<Kept> all_kept;

  for (const Kept& kept : all_kept) {
    if (kept.page == &page && kept.picture == picture) return kept.automaton;
  }
  if (all_kept.size() == kMaxKept) all_kept.erase(all_kept.begin());
  all_kept.push_back({picture, &page, std::make_shared<const Automaton>(picture, page)});
  return all_kept.back().automaton;
}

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
    if (!may_use_tables_) {
      return read_each(cells, out, [&](const uint8_t* bytes) { return read_one(bytes); });
    }
    if (!automaton_) automaton_ = automaton_for(picture_, numerals_.page());
    for (size_t first = 0; first < out.count; first += Automaton::kRows) {
      std::array<const uint8_t*, Automaton::kRows> fields{};
      for (size_t i = 0; i < fields.size(); ++i) {
        fields[i] = cells.base + cells.offsets[std::min(first + i, out.count - 1)];
      }
      const auto outcomes = automaton_->run(fields);
      for (size_t i = 0; i < std::min(fields.size(), out.count - first); ++i) {
        reading_of(outcomes[i], fields[i]).store(first + i, out);
      }
    }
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
  Reading reading_of(Automaton::Outcome outcome, const uint8_t* bytes) const {
    if (!picture_.is_complete(outcome.progress)) return read_one(bytes);
    const int64_t sign = (outcome.progress & EditedPicture::kNegative) != 0 ? -1 : 1;
    return {Status::Ok, sign * static_cast<int64_t>(outcome.magnitude)};
  }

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
  std::shared_ptr<const Automaton> automaton_;
};

}  // namespace

DigitReaderPtr edited_reader(const Field& field, const ValueOptions& options, Kernels kernels) {
  return std::make_unique<EditedReader>(field, options.encoding.value(), kernels);
}

}  // namespace cobol_fdw::decode
