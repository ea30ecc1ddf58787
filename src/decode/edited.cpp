// Numeric-edited fields.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/digit_reader.hpp"
#include "cobol_fdw/decode/representation.hpp"

namespace cobol_fdw::decode {

EditedPicture::EditedPicture(const layout::Field& field) {
  const auto count = [&](char symbol) {
    return std::count(field.symbols.begin(), field.symbols.end(), symbol);
  };
  for (const char symbol : {'$', '+', '-'}) {
    if (count(symbol) > 1) floating_ = symbol;
  }
  fill_ = count('*') > 0 ? '*' : ' ';
  may_hide_zero_ = field.blank_when_zero || count('9') == 0;
  for (size_t i = 0; i < field.symbols.size(); ++i) symbols_.push_back(symbol_at(field, i));
}

EditedPicture::Symbol EditedPicture::symbol_at(const layout::Field& field, size_t position) const {
  const char symbol = field.symbols[position];
  if (symbol == floating_) {
    return {position == field.symbols.find(symbol) ? Role::FloatStart : Role::Digit, symbol};
  }
  switch (symbol) {
    case '9':
    case 'Z':
    case '*':
      return {Role::Digit, symbol};
    case '$':
      return {Role::Currency, symbol};
    case '+':
    case '-':
      return {Role::Sign, symbol};
    case 'C':
    case 'D':
      return {Role::Credit, symbol};
    case 'R':
      return {Role::CreditEnd, 'R'};
    case 'b':
      return {Role::CreditEnd, 'B'};
    case 'B':
      return {Role::Insertion, ' '};
    default:
      return {symbol == field.decimal_point ? Role::Point : Role::Insertion, symbol};
  }
}

EditedPicture::Progress EditedPicture::step(Progress progress, size_t position, char c) const {
  const auto [role, shown] = symbols_[position];
  const auto unless_refused = [&](bool is_taken, Progress news = 0) -> Progress {
    return is_taken ? progress | news : kRefused;
  };
  if (progress == kRefused) return kRefused;
  switch (role) {
    case Role::Digit:
      if (c >= '0' && c <= '9') return progress | kStarted | kAnyDigit;
      return step_before_digits(progress, c);
    case Role::FloatStart:
      return step_before_digits(progress, c);
    case Role::Insertion:
      return c == shown ? progress : step_before_digits(progress, c);
    case Role::Point:
      return unless_refused(c == shown, kStarted);
    case Role::Currency:
      return unless_refused(c == shown);
    case Role::Sign:
      if (c == '-') return progress | kNegative;
      return unless_refused(c == '+' || (c == ' ' && shown == '-'));
    case Role::Credit:
      return c == shown ? progress | kNegative : unless_refused(c == ' ');
    case Role::CreditEnd:
      return unless_refused(c == ((progress & kNegative) != 0 ? shown : ' '));
  }
  return kRefused;
}

EditedPicture::Progress EditedPicture::step_before_digits(Progress progress, char c) const {
  if ((progress & kStarted) != 0) return kRefused;
  if (c == fill_) return progress;
  const bool floats = floating_ == '$' ? c == '$' : floating_ != 0 && (c == '+' || c == '-');
  if (!floats) return kRefused;
  return progress | kStarted | kFloated | (c == '-' ? kNegative : 0);
}

bool EditedPicture::hides_zero(size_t position, char c) const {
  // Among asterisks, the point and the signs may stay.
  const bool stays =
      fill_ == '*' && !holds_digit(position) && (c == symbols_[position].shown || c == ' ');
  return may_hide_zero_ && (c == fill_ || stays);
}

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

  Automaton(const EditedPicture& picture, const CodePage& page) : transitions_(picture.size()) {
    for (size_t byte = 0; byte < digits_.size(); ++byte) {
      const char c = page.numerals[byte];
      const size_t kind = std::min(kKinds.find(digit_of(c) > 0 ? '1' : c), kKinds.size() - 1);
      first_steps_[byte] = kind * kStates;
      digits_[byte] = digit_of(c);
    }
    for (size_t i = 0; i < transitions_.size(); ++i) {
      transitions_[i].weight = picture.holds_digit(i) ? 10 : 1;
      for (size_t step = 0; step < transitions_[i].steps.size(); ++step) {
        transitions_[i].steps[step] = picture.step(step % kStates, i, kKinds[step / kStates]);
      }
    }
  }

  std::array<Outcome, kRows> run(const std::array<const uint8_t*, kRows>& fields) const {
    std::array<Outcome, kRows> outcomes;
    size_t at = 0;
    for (const Transitions& transitions : transitions_) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kRows; ++i) {
        const uint8_t byte = fields[i][at];
        outcomes[i].progress = transitions.steps[first_steps_[byte] + outcomes[i].progress];
        outcomes[i].magnitude = outcomes[i].magnitude * transitions.weight + digits_[byte];
      }
      ++at;
    }
    return outcomes;
  }

 private:
  // One of each kind of character that a picture tells apart. The last stands for all others.
  static constexpr std::string_view kKinds = "01 *$+-,./CRDB?";
  static constexpr size_t kStates = EditedPicture::kRefused + 1;

  struct Transitions {
    uint64_t weight;
    std::array<Progress, kKinds.size() * kStates> steps;  // by kind, then by progress
  };

  std::array<uint8_t, 256> first_steps_;  // of each byte's kind
  std::array<uint8_t, 256> digits_;
  std::vector<Transitions> transitions_;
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
        number_of(outcomes[i], fields[i]).store(first + i, out);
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
  ScannedNumber number_of(Automaton::Outcome outcome, const uint8_t* bytes) const {
    if (!picture_.is_complete(outcome.progress)) return read_one(bytes);
    const int64_t sign = (outcome.progress & EditedPicture::kNegative) != 0 ? -1 : 1;
    return {Status::Ok, sign * static_cast<int64_t>(outcome.magnitude)};
  }

  ScannedNumber read_one(const uint8_t* bytes) const {
    if (is_hidden_zero(bytes)) return {};
    Progress progress = 0;
    Int128 magnitude = 0;
    for (size_t i = 0; i < picture_.size(); ++i) {
      const char c = numerals_.at(bytes, i);
      progress = picture_.step(progress, i, c);
      if (progress == EditedPicture::kRefused) return ScannedNumber::malformed_at(i);
      if (picture_.holds_digit(i)) magnitude = magnitude * 10 + digit_of(c);
    }
    if (!picture_.is_complete(progress)) return ScannedNumber::malformed_at(0);
    return ScannedNumber::of(magnitude, (progress & EditedPicture::kNegative) != 0);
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
