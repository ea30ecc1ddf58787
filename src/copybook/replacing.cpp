#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/copy.hpp"

namespace cobol_fdw::copybook {
namespace {

using Kind = Token::Kind;

void append_text_words(Token token, Tokens& out) {
  if (!token.is_word()) return out.push_back(token);
  const auto is_delimiter = [](char c) { return c == ':' || c == '(' || c == ')'; };
  for (std::string_view rest = token.text; !rest.empty(); token.touches_previous = true) {
    const size_t length = std::find_if(rest.begin(), rest.end(), is_delimiter) - rest.begin();
    token.text = rest.substr(0, std::max<size_t>(length, 1));
    out.push_back(token);
    rest.remove_prefix(token.text.size());
    token.column += count_characters(token.text);
  }
}

// Makes whole words of text words again, so that WS and -ID become WS-ID.
void append_joined(std::span<const Token> words, Workspace& workspace, Tokens& out) {
  for (size_t at = 0; at < words.size();) {
    Token token = words[at++];
    const auto is_joined = [&] {
      return at < words.size() && words[at].is_word() && words[at].touches_previous;
    };
    if (token.is_word() && is_joined()) {
      std::string text(token.text);
      while (is_joined()) text += words[at++].text;
      token.text = workspace.keep(std::move(text));
    }
    out.push_back(token);
  }
}

// Pseudo-text, a literal, a word, or an identifier with its qualifiers and subscripts.
Tokens read_operand(Cursor& cursor) {
  Tokens words;
  if (cursor.at(Kind::PseudoText)) {
    const Token& start = cursor.next();
    while (!cursor.at(Kind::PseudoText)) {
      if (cursor.at_end()) throw cursor.error(start, "pseudo-text has no closing ==");
      append_text_words(cursor.next(), words);
    }
    cursor.next();
    return words;
  }
  if (cursor.at_sentence_end()) throw cursor.expected("a word, a literal or ==pseudo-text==");
  append_text_words(cursor.next(), words);
  while (cursor.peek().is("OF", "IN") && cursor.peek(1).is_word()) {
    append_text_words(cursor.next(), words);
    append_text_words(cursor.next(), words);
  }
  return words;
}

size_t size_of(std::span<const Token> words) {
  size_t size = 0;
  for (const Token& word : words) size += word.text.size() + (word.touches_previous ? 0 : 1);
  return size;
}

}  // namespace

Replacing::Replacing(Cursor& cursor) : workspace_(cursor.workspace()) {
  do {
    Operand operand;
    if (cursor.peek().is("LEADING", "TRAILING") && !cursor.peek(1).is("BY")) {
      operand.part = cursor.next().is("LEADING") ? Part::Leading : Part::Trailing;
    }
    const Token& start = cursor.peek();
    operand.from = read_operand(cursor);
    if (operand.from.empty()) throw cursor.error(start, "text to be replaced is empty");
    cursor.expect("BY");
    operand.to = read_operand(cursor);

    (operand.part == Part::Whole ? by_first_word_[to_upper(operand.from.front().text)] : partial_)
        .push_back(operands_.size());
    operands_.push_back(std::move(operand));
  } while (!cursor.at_sentence_end());
}

bool Replacing::matches(const Operand& operand, std::span<const Token> words) const {
  const size_t count = operand.from.size();
  for (size_t i = 0; i < count; ++i) {
    const Token& wanted = operand.from[i];
    workspace_.compare(1);
    if (i == words.size() || words[i].kind != wanted.kind) return false;
    std::string_view text = words[i].text;
    if (text.size() < wanted.text.size()) return false;
    if (wanted.is_word() && operand.part == Part::Leading && i == count - 1) {
      text = text.substr(0, wanted.text.size());
    } else if (wanted.is_word() && operand.part == Part::Trailing && i == 0) {
      text = text.substr(text.size() - wanted.text.size());
    }
    workspace_.compare(wanted.text.size());
    if (wanted.is_word() ? !same_word(text, wanted.text) : text != wanted.text) return false;
  }
  return true;
}

const Replacing::Operand* Replacing::first_match(std::span<const Token> words) const {
  size_t first = operands_.size();
  const auto try_each = [&](const std::vector<size_t>& candidates) {
    for (const size_t index : candidates) {
      if (index >= first) break;
      if (matches(operands_[index], words)) first = index;
    }
  };
  const auto found = by_first_word_.find(to_upper(words.front().text));
  if (found != by_first_word_.end()) try_each(found->second);
  try_each(partial_);
  return first < operands_.size() ? &operands_[first] : nullptr;
}

// The new words stand where the old ones did, for messages and for joining.
void Replacing::replace(const Operand& operand, std::span<const Token> words, Tokens& out) const {
  const size_t old_size = size_of(operand.from);
  workspace_.grow(std::max(size_of(operand.to), old_size) - old_size);

  bool touches = words.front().touches_previous;
  const auto add = [&](Kind kind, std::string_view text, bool touches_previous) {
    Token& token = out.emplace_back(words.front());
    token.kind = kind;
    token.text = text;
    token.touches_previous = touches_previous;
    touches = true;
  };
  const std::string_view first = words.front().text;
  const std::string_view before = first.substr(0, first.size() - operand.from.front().text.size());
  if (operand.part == Part::Trailing && !before.empty()) add(Kind::Word, before, touches);
  for (const Token& word : operand.to) {
    add(word.kind, word.text, &word == &operand.to.front() ? touches : word.touches_previous);
  }
  const std::string_view after = words.back().text.substr(operand.from.back().text.size());
  if (operand.part == Part::Leading && !after.empty()) add(Kind::Word, after, touches);
}

void Replacing::apply(Tokens& tokens, size_t first) const {
  Tokens words;
  for (const Token& token : std::span(tokens).subspan(first)) append_text_words(token, words);
  workspace_.compare(2 * size_of(words));

  Tokens replaced;
  replaced.reserve(words.size());
  for (std::span<Token> rest = words; !rest.empty();) {
    check_interrupts();
    const Operand* operand = first_match(rest);
    if (operand == nullptr) {
      replaced.push_back(rest.front());
      rest = rest.subspan(1);
      continue;
    }
    const size_t size_before = replaced.size();
    const bool touched = rest.front().touches_previous;
    replace(*operand, rest.first(operand->from.size()), replaced);
    rest = rest.subspan(operand->from.size());
    // The space before words that vanish remains.
    if (replaced.size() == size_before && !touched && !rest.empty()) {
      rest.front().touches_previous = false;
    }
  }
  tokens.resize(first);
  append_joined(replaced, workspace_, tokens);
}

Replacing parse_replacing_option(std::string_view operands, Workspace& workspace) {
  const Tokens tokens = workspace.tokenize_option(operands, "replacing");
  Cursor cursor(tokens, workspace);
  cursor.accept("REPLACING");
  Replacing replacing(cursor);
  cursor.end_sentence();
  if (!cursor.at_end()) throw cursor.expected("nothing after the period");
  return replacing;
}

}  // namespace cobol_fdw::copybook
