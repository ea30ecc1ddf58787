// COPY and REPLACE statements.

#include "cobol_fdw/copybook/copy.hpp"

#include <array>
#include <map>
#include <tuple>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/literal.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr std::string_view kEndings[] = {"",     ".cpy", ".CPY", ".cbl",  ".CBL", ".cob",
                                         ".COB", ".cop", ".COP", ".copy", ".txt", ".TXT"};

struct MemberName {
  std::string member;
  std::string library;

  bool operator<(const MemberName& other) const {
    return std::tie(member, library) < std::tie(other.member, other.library);
  }
};

struct Member {
  std::string path;
  size_t size = 0;
  Tokens tokens;
};

// Member names are case-blind on the mainframe, and their files get endings on the way. A library
// is often no folder at all, so the member is looked for outside it too.
std::vector<std::string> paths_for(const MemberName& name) {
  const auto cases_of = [](const std::string& text) {
    return std::array{text, to_upper(text), to_lower(text)};
  };
  std::vector<std::string> folders;
  if (!name.library.empty()) {
    for (const std::string& library : cases_of(name.library)) folders.push_back(library + "/");
  }
  folders.emplace_back();

  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const std::string& member : cases_of(name.member)) {
      for (const std::string_view ending : kEndings) {
        std::string path = concat(folder, member, ending);
        if (std::find(paths.begin(), paths.end(), path) == paths.end()) {
          paths.push_back(std::move(path));
        }
      }
    }
  }
  return paths;
}

std::string read_name(Cursor& cursor) {
  constexpr size_t kLongestName = 1024;
  const Token& token = cursor.peek();
  const bool is_quoted = cursor.at(Token::Kind::Literal) && is_quote(token.text[0]);
  if ((!is_quoted && !token.is_word()) || token.text.size() > kLongestName ||
      (is_quoted && token.text.size() == 2)) {
    throw cursor.expected("the name of a member or library");
  }
  cursor.next();
  return is_quoted ? quoted_literal(token.text).text : std::string(token.text);
}

class Copier {
 public:
  Copier(const CopybookOptions& options, const MemberReader& read_member, ParseContext& context)
      : options_(options), read_member_(read_member), context_(context) {}

  // Appends all but the End token. It recurses once for each level of COPY.
  void append(const Tokens& tokens, Tokens& out) {
    for (Cursor cursor(tokens, context_); !cursor.at_end();) {
      if (cursor.peek().is("COPY")) {
        copy(cursor, out);
      } else {
        out.push_back(cursor.next());
      }
    }
  }

 private:
  void copy(Cursor& cursor, Tokens& out) {
    check_interrupts();
    const Token& statement = cursor.next();
    MemberName name{read_name(cursor), ""};
    if (cursor.accept("OF", "IN")) name.library = read_name(cursor);
    if (cursor.accept("SUPPRESS")) cursor.accept("PRINTING");
    std::optional<Replacing> replacing;
    if (cursor.accept("REPLACING")) replacing.emplace(cursor);
    cursor.end_sentence();

    const Member& member = find(name, statement);
    if (std::find(open_.begin(), open_.end(), member.path) != open_.end()) {
      throw context_.error(statement, concat("member ", excerpt(name.member), " copies itself"));
    }
    if (open_.size() == kMaxCopyDepth) {
      throw error_at(context_.position_of(statement),
                     concat("COPY statements are nested more than ", kMaxCopyDepth, " deep"),
                     ErrorKind::LimitExceeded);
    }

    const size_t first = out.size();
    open_.push_back(member.path);
    append(member.tokens, out);
    open_.pop_back();
    // A member's missing final period is forgiven where a new entry follows.
    const Token& next = cursor.peek();
    const bool entry_follows = next.is("COPY") || is_level_number(next.text);
    if (out.size() > first && out.back().kind != Token::Kind::Period && entry_follows &&
        is_digits(out[first].text) && (first == 0 || out[first - 1].kind == Token::Kind::Period)) {
      Token& period = out.emplace_back(member.tokens.back());
      period.kind = Token::Kind::Period;
      period.text = ".";
    }
    if (replacing) replacing->apply(out, first);
  }

  // Each member is read once, and counts towards the size limit each time that it is copied.
  const Member& find(const MemberName& name, const Token& statement) {
    if (const auto known = members_.find(name); known != members_.end()) {
      context_.grow(known->second.size);
      return known->second;
    }
    if (!read_member_) {
      throw context_.error(statement, concat("cannot copy member ", excerpt(name.member), " here"))
          .with_hint(
              "Put the member's text in place of the COPY statement, or use a table whose server "
              "has the option directory.");
    }
    for (std::string& path : paths_for(name)) {
      const std::optional<SourceText> source = read_member_(path);
      if (!source) continue;
      context_.grow(source->bytes.size());
      return members_[name] = {std::move(path), source->bytes.size(),
                               context_.tokenize(*source, options_)};
    }
    throw context_.error(statement, concat("could not find COPY member ", excerpt(name.member)))
        .with_hint(
            "Put it beside the copybook, under that name or with an ending such as .cpy or .cbl.");
  }

  const CopybookOptions& options_;
  const MemberReader& read_member_;
  ParseContext& context_;
  std::map<MemberName, Member> members_;
  std::vector<std::string_view> open_;  // the paths of the members being copied
};

// Each REPLACE statement holds for the text up to the next.
Tokens obey_replace_statements(const Tokens& tokens, ParseContext& context) {
  Tokens out;
  std::optional<Replacing> replacing;
  for (Cursor cursor(tokens, context);;) {
    const auto at_statement = [&] {
      return cursor.peek().is("REPLACE") && (cursor.peek(1).kind == Token::Kind::PseudoText ||
                                             cursor.peek(1).is("OFF", "LEADING", "TRAILING"));
    };
    const size_t first = out.size();
    while (!cursor.at_end() && !at_statement()) out.push_back(cursor.next());
    if (replacing) replacing->apply(out, first);
    if (!cursor.accept("REPLACE")) break;
    replacing.reset();
    if (!cursor.accept("OFF")) replacing.emplace(cursor);
    cursor.end_sentence();
  }
  out.push_back(tokens.back());
  return out;
}

bool has_word(const Tokens& tokens, std::string_view word) {
  return std::any_of(tokens.begin(), tokens.end(),
                     [&](const Token& token) { return same_word(token.text, word); });
}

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
void append_joined(std::span<const Token> words, ParseContext& context, Tokens& out) {
  for (size_t at = 0; at < words.size();) {
    Token token = words[at++];
    const auto is_joined = [&] {
      return at < words.size() && words[at].is_word() && words[at].touches_previous;
    };
    if (token.is_word() && is_joined()) {
      std::string text(token.text);
      while (is_joined()) text += words[at++].text;
      token.text = context.keep(std::move(text));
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

Tokens expand(const SourceText& source, const CopybookOptions& options,
              const MemberReader& read_member, ParseContext& context) {
  context.grow(source.bytes.size());
  Tokens tokens = context.tokenize(source, options);
  if (has_word(tokens, "COPY")) {
    Tokens copied;
    Copier(options, read_member, context).append(tokens, copied);
    copied.push_back(tokens.back());
    tokens = std::move(copied);
  }
  if (!strip(options.replacing).empty()) {
    parse_replacing_option(options.replacing, context).apply(tokens, 0);
  }
  return has_word(tokens, "REPLACE") ? obey_replace_statements(tokens, context) : std::move(tokens);
}

Replacing::Replacing(Cursor& cursor) : context_(cursor.context()) {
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
    context_.compare(1);
    if (i == words.size() || words[i].kind != wanted.kind) return false;
    std::string_view text = words[i].text;
    if (text.size() < wanted.text.size()) return false;
    if (wanted.is_word() && operand.part == Part::Leading && i == count - 1) {
      text = text.substr(0, wanted.text.size());
    } else if (wanted.is_word() && operand.part == Part::Trailing && i == 0) {
      text = text.substr(text.size() - wanted.text.size());
    }
    context_.compare(wanted.text.size());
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
  context_.grow(std::max(size_of(operand.to), old_size) - old_size);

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
  context_.compare(2 * size_of(words));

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
  append_joined(replaced, context_, tokens);
}

Replacing parse_replacing_option(std::string_view operands, ParseContext& context) {
  const Tokens tokens = context.tokenize_option(operands, "replacing");
  Cursor cursor(tokens, context);
  cursor.accept("REPLACING");
  Replacing replacing(cursor);
  cursor.end_sentence();
  if (!cursor.at_end()) throw cursor.expected("nothing after the period");
  return replacing;
}

}  // namespace cobol_fdw::copybook
