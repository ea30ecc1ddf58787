#include "cobol_fdw/copybook/tokens.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/declarations.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/literal.hpp"

namespace cobol_fdw::copybook {
namespace {

using Kind = Token::Kind;

constexpr size_t kTokensBetweenChecks = 1024;
constexpr size_t kTokensInLine = 6;  // as a rule
constexpr size_t kMaxComparedBytes = 16 * kMaxCopybookBytes;

bool is_space(char c) {
  return c == ' ' || c == '\n' || c == '\t';
}

bool is_punctuation(char c) {
  return c == '.' || c == ',' || c == ';';
}

// U+2010 to U+201F are the dashes and the curly quotes.
bool has_typographic_mark(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view character = text.substr(at, 3);
    if (character >= "\u2010" && character <= "\u201F") return true;
  }
  return false;
}

class Lexer {
 public:
  Lexer(std::string_view text, std::span<const Code::Segment> segments, uint32_t source,
        const ParseContext& context)
      : text_(text), segments_(segments), context_(context) {
    token_.source = source;
    token_.line = token_.column = 1;
  }

  Tokens run() && {
    tokens_.reserve(std::min(segments_.size() * kTokensInLine, text_.size() / 2));
    for (size_t count = 0; skip_spaces(); ++count) {
      if (count % kTokensBetweenChecks == 0) check_interrupts();
      locate();
      read_token();
      if (token_.is("SQL") && !tokens_.empty() && tokens_.back().is("EXEC")) {
        read_sql();
      } else {
        tokens_.push_back(token_);
      }
    }
    token_.kind = Kind::End;
    token_.column += count_characters(token_.text);
    token_.text = {};
    tokens_.push_back(token_);
    return std::move(tokens_);
  }

 private:
  bool ends_token(size_t at) const {
    return at == text_.size() || is_space(text_[at]) ||
           (text_[at] == '=' && text_.substr(at).starts_with("=="));
  }

  // Punctuation separates before a space. Next to a literal it cannot be anything else either.
  bool is_separator(size_t at) const {
    if (!is_punctuation(text_[at])) return false;
    return ends_token(at + 1) || is_quote(text_[at + 1]) || (at > 0 && is_quote(text_[at - 1]));
  }

  bool ends_word(size_t at) const {
    return ends_token(at) || is_quote(text_[at]) || is_separator(at);
  }

  // False at the end of the text.
  bool skip_spaces() {
    const size_t start = at_;
    while (at_ < text_.size() &&
           (is_space(text_[at_]) || (text_[at_] != '.' && is_separator(at_)))) {
      ++at_;
    }
    token_.touches_previous = at_ == start && at_ > 0;
    return at_ < text_.size();
  }

  void locate() {
    for (; !segments_.empty() && segments_.front().offset <= at_;
         segments_ = segments_.subspan(1)) {
      token_.line = segments_.front().line;
      token_.column = segments_.front().column;
      located_ = segments_.front().offset;
    }
    token_.column += count_characters(text_.substr(located_, at_ - located_));
    located_ = at_;
  }

  void read_token() {
    const std::string_view rest = text_.substr(at_);
    size_t length = 0;
    if (rest.starts_with("==")) {
      token_.kind = Kind::PseudoText;
      length = 2;
    } else if (is_separator(at_)) {
      token_.kind = Kind::Period;
      length = 1;
    } else if (begins_literal(rest)) {
      token_.kind = Kind::Literal;
      length = literal_length(rest);
    } else {
      token_.kind = Kind::Word;
      while (length < rest.size() && (is_name_character(rest[length]) || !ends_word(at_ + length)))
        ++length;
    }
    token_.text = rest.substr(0, length > 0 ? length : rest.find('\n'));
    // An item's initial value is never read, so it may hold any bytes. Literals that are read are
    // checked then.
    const bool may_be_value = token_.kind == Kind::Literal && length > 0 && !tokens_.empty() &&
                              tokens_.back().is("VALUE", "VALUES", "IS", "ARE", "ALL", "&");
    if (!may_be_value && !is_plain(token_.text)) {
      check_characters(token_.text, context_.position_of(token_));
    }
    if (length == 0) {
      throw context_.error(token_, concat("literal ", excerpt(token_.text), " is not closed"));
    }
    at_ += length;
  }

  // SQL has literals and comments of its own, so it is not cut into COBOL's tokens.
  void read_sql() {
    constexpr std::string_view kEnd = "END-EXEC";
    const size_t start = at_;
    while (at_ < text_.size() && !same_word(text_.substr(at_, kEnd.size()), kEnd)) ++at_;
    const std::string_view sql = text_.substr(start, at_ - start);
    // Without its own END-EXEC, a statement would swallow the entries up to the next one's.
    if (at_ == text_.size() || to_upper(sql).find("EXEC SQL") != std::string::npos) {
      throw context_.error(tokens_.back(), "EXEC SQL has no END-EXEC");
    }
    at_ += kEnd.size();
    Token statement = tokens_.back();
    tokens_.pop_back();
    const auto add = [&](Kind kind, std::string_view text) {
      statement.kind = kind;
      statement.text = text;
      statement.touches_previous = false;
      tokens_.push_back(statement);
    };
    if (declares_table(sql)) {
      add(Kind::Sql, sql);
    } else if (const auto member = included_member(sql)) {
      check_characters(*member, context_.position_of(statement));
      add(Kind::Word, "COPY");
      if (!member->empty()) add(is_quote(member->front()) ? Kind::Literal : Kind::Word, *member);
      add(Kind::Period, ".");
    }
  }

  std::string_view text_;
  std::span<const Code::Segment> segments_;  // those not yet reached
  const ParseContext& context_;
  size_t at_ = 0;
  size_t located_ = 0;  // the offset that token_'s line and column stand for
  Token token_;
  Tokens tokens_;
};

}  // namespace

Tokens ParseContext::tokenize(const SourceText& source, const CopybookOptions& options) {
  auto name = std::make_shared<const std::string>(
      source.name.empty() ? "the copybook" : concat("copybook ", quote(source.name)));
  Code code = read_code(source, options, name, compiler_options_);
  return tokenize(std::move(code), std::move(name));
}

Tokens ParseContext::tokenize_option(std::string_view value, std::string_view option) {
  grow(value.size());
  auto name = std::make_shared<const std::string>(concat("option ", quote(option)));
  const std::string text = decode_source({"", std::string(value), true}, "");
  Code code = join_lines(split_lines(text), CopybookFormat::Free, name);
  return tokenize(std::move(code), std::move(name));
}

Tokens ParseContext::tokenize(Code code, SourceName name) {
  sources_.push_back(std::move(name));
  return Lexer(keep(std::move(code.text)), code.segments, sources_.size() - 1, *this).run();
}

void ParseContext::grow(size_t bytes) {
  size_ += bytes;
  if (size_ <= kMaxCopybookBytes) return;
  throw Error(ErrorKind::LimitExceeded,
              concat("copybook is larger than the limit of ", kMaxCopybookBytes >> 20, " MiB"))
      .with_detail("The limit includes what COPY, REPLACING and TYPE add.");
}

void ParseContext::compare(size_t bytes) {
  compared_ += bytes;
  if (compared_ <= kMaxComparedBytes) return;
  throw Error(ErrorKind::LimitExceeded, "REPLACING has too much text to compare")
      .with_hint("Use fewer or shorter operands.");
}

TextPosition ParseContext::position_of(const Token& token) const {
  return {sources_[token.source], token.line, token.column};
}

Error ParseContext::error(const Token& token, std::string message) const {
  Error error = error_at(position_of(token), std::move(message), kind_);
  if (token.is_word() && has_typographic_mark(token.text)) {
    error.hint = "A word processor may have changed the quotes and hyphens. Use plain ones.";
  }
  return error;
}

const Token& Cursor::next() {
  const Token& token = peek();
  if (!at_end() && ++at_ % kTokensBetweenChecks == 0) check_interrupts();
  return token;
}

void Cursor::expect(std::string_view word) {
  if (!same_word(peek().text, word)) throw expected(word);
  next();
}

void Cursor::end_sentence() {
  if (!at_sentence_end()) throw expected("a period");
  if (at(Kind::Period)) next();
}

Error Cursor::expected(std::string_view what) const {
  check_characters(at(Kind::Literal) ? peek().text : "", context_.position_of(peek()));
  const std::string found = at_end()        ? "the end of the text"
                            : at(Kind::Sql) ? "EXEC SQL"
                                            : excerpt(peek().text);
  return error(peek(), concat("expected ", what, ", but found ", found));
}

}  // namespace cobol_fdw::copybook
