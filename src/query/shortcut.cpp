// Calls that merely cut a text, or change its case. Texts such as timestamps and narratives seldom
// repeat, so the scan does this itself for those that are ASCII.

#include <algorithm>

#include "cobol_fdw/decode/words.hpp"
#include "cobol_fdw/query/copying.hpp"
#include "cobol_fdw/query/evaluator.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Kind = Shortcut::Kind;

class AsciiCall final : public Evaluator {
 public:
  AsciiCall(const Expression& call, Evaluation& evaluation)
      : shortcut_(call.shortcut),
        evaluation_(evaluation),
        subject_(make_evaluator(call.arguments.front(), evaluation)),
        call_(make_call(call, evaluation)) {}

  Result evaluate(Mask active) override {
    const Values& texts = *subject_->evaluate(active).values;
    const size_t count = evaluation_.row_count;
    values_.reset(shortcut_.kind == Kind::Length ? Form::Integer : Form::Text, count);
    if (shortcut_.kind == Kind::Length) {
      for (size_t row = 0; row < count; ++row) values_.integers[row] = texts.texts[row].size;
    } else if (shortcut_.kind == Kind::Upper || shortcut_.kind == Kind::Lower) {
      change_case(texts);
    } else if (shortcut_.kind == Kind::Substring) {
      copy_texts(values_, 0,
                 [&, skipped = size_t{1} * shortcut_.skipped, taken = shortcut_.taken](size_t row) {
                   return texts.text(row).substr(std::min<size_t>(skipped, texts.texts[row].size),
                                                 taken);
                 });
    } else {
      copy_texts(values_, 0, [&](size_t row) { return cut(texts.text(row)); });
    }
    if (!texts.all_ok) {
      values_.all_ok = false;
      std::copy_n(texts.status.begin(), count, values_.status.begin());
    }
    if (!texts.all_ascii) call_for_others(texts, active);
    return {&values_};
  }

 private:
  std::string_view cut(std::string_view text) const {
    const Kind kind = shortcut_.kind;
    if (kind == Kind::Right) {
      return text.substr(text.size() - std::min<size_t>(shortcut_.taken, text.size()));
    }
    while (kind != Kind::TrimRight && text.starts_with(' ')) text.remove_prefix(1);
    while (kind != Kind::TrimLeft && text.ends_with(' ')) text.remove_suffix(1);
    return text;
  }

  // The whole heap is done at once, with whatever lies between the texts.
  void change_case(const Values& texts) {
    const uint8_t first = shortcut_.kind == Kind::Upper ? 'a' : 'A';
    values_.grow_heap(values_.heap_used = texts.heap_used);
    std::transform(texts.heap.data(), texts.heap.data() + texts.heap_used, values_.heap.data(),
                   [first](uint8_t byte) -> uint8_t {
                     return byte ^ (static_cast<uint8_t>(byte - first) < 26 ? 'a' ^ 'A' : 0);
                   });
    std::copy_n(texts.texts.begin(), values_.count, values_.texts.begin());
  }

  void call_for_others(const Values& texts, Mask active) {
    // What lies beyond a substring does not matter to it.
    const size_t reach = shortcut_.kind == Kind::Substring
                             ? size_t{1} * shortcut_.skipped + shortcut_.taken
                             : std::string_view::npos;
    others_.assign(values_.count, 0);
    for (size_t row = 0; row < values_.count; ++row) {
      if (decode::is_ascii(texts.text(row).substr(0, reach))) continue;
      others_[row] = evaluation_.is_active(active, row);
      values_.mark(row, Status::Null);
    }
    if (std::ranges::count(others_, 1) == 0) return;
    const Values& results = *call_->evaluate(others_).values;
    for (size_t row = 0; row < values_.count; ++row) {
      if (others_[row] == 0) continue;
      values_.status[row] = Status::Ok;
      if (values_.form == Form::Text) {
        values_.set_text(row, results.text(row));
      } else {
        values_.integers[row] = results.integers[row];
      }
    }
  }

  Shortcut shortcut_;
  Evaluation& evaluation_;
  EvaluatorPtr subject_;
  EvaluatorPtr call_;
  std::vector<uint8_t> others_;
  Values values_;
};

}  // namespace

EvaluatorPtr make_shortcut(const Expression& expression, Evaluation& evaluation) {
  return std::make_unique<AsciiCall>(expression, evaluation);
}

}  // namespace cobol_fdw::query
