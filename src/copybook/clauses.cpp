// The syntax of one entry.

#include "cobol_fdw/copybook/clauses.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"

namespace cobol_fdw::copybook {
namespace {

bool begins_clause(const Token& token) {
  return token.is_word() && clause_of(token.text);
}

bool is_free_name(const Token& token) {
  return token.is_word() && is_data_name(token.text) && !clause_of(token.text);
}

// SQL and FORMAT are not reserved, so they begin a clause only before these words.
bool at_sql_type(const Cursor& cursor) {
  return cursor.peek().is("SQL") && cursor.peek(1).is("TYPE");
}

bool at_datetime_format(const Cursor& cursor) {
  return cursor.peek().is("FORMAT") &&
         cursor.peek(cursor.peek(1).is("OF") ? 2 : 1).is("DATE", "TIME", "TIMESTAMP");
}

class ClauseReader {
 public:
  ClauseReader(Cursor& cursor, OperandReader& operands, Description& description)
      : cursor_(cursor),
        operands_(operands),
        description_(description),
        entry_(description.entry) {}

  void read_all() {
    while (!cursor_.at_sentence_end()) {
      const Token& start = cursor_.peek();
      if (const auto clause = start.is_word() ? clause_of(start.text) : std::nullopt) {
        read(*clause);
      } else if (at_sql_type(cursor_)) {
        read_sql_usage();
      } else if (at_datetime_format(cursor_)) {
        check_first(entry_.picture.has_value(), cursor_.next());
        read_datetime_format(cursor_, operands_, entry_);
        has_datetime_format_ = true;
      } else if (is_bare_picture(start)) {
        entry_.picture = operands_.picture(entry_);
      } else {
        throw unknown_clause(start);
      }
    }
    if (entry_.occurs) finish_occurs();
    if (has_datetime_format_ && entry_.usage == Usage::Packed) pack_datetime();
    if (entry_.byte_length && (!entry_.picture || entry_.picture->category != Category::Utf8)) {
      throw item_error(entry_, "has BYTE-LENGTH without PICTURE U");
    }
  }

 private:
  Error unknown_clause(const Token& token) const {
    check_characters(token.text, cursor_.context().position_of(token));
    Error error = cursor_.error(token, concat("unrecognized clause ", excerpt(token.text)));
    if (token.column > kRightMargin && token.column <= kRightMargin + kLabelWidth) {
      error.hint =
          "If columns 73 to 80 hold no code, set the option copybook_format to 'standard'.";
    } else if (is_level_number(token.text)) {
      error.hint = "The entry before it may lack its final period.";
    }
    return error;
  }

  // The word PIC may be missing before a picture with a repeat.
  bool is_bare_picture(const Token& token) const {
    const size_t open = token.text.find('(');
    return !entry_.picture && token.is_word() && open != std::string_view::npos && open > 0 &&
           token.text.substr(0, open).find_first_not_of("9XSVPANGUZxsvpanguz*+-$,.") ==
               std::string_view::npos;
  }

  void check_first(bool is_repeated, const Token& clause) const {
    if (!is_repeated) return;
    throw cursor_.error(clause,
                        concat(excerpt(clause.text), " repeats a clause of ", item_name(entry_)));
  }

  void read(Clause clause) {
    const Token& word = cursor_.next();
    switch (clause) {
      case Clause::Picture:
        check_first(entry_.picture.has_value(), word);
        cursor_.accept("IS");
        entry_.picture = operands_.picture(entry_);
        return;
      case Clause::Usage:
        return read_usage(word);
      case Clause::Value:
        cursor_.accept("IS", "ARE");
        entry_.has_value_clause = true;
        entry_.initial_value = operands_.initial_value();
        return;
      case Clause::Redefines:
        check_first(entry_.redefines.has_value(), word);
        entry_.redefines = operands_.qualified_name().name;
        return;
      case Clause::Occurs:
        return read_occurs(word);
      case Clause::Depending:
      case Clause::Key:
      case Clause::Indexed:
        return read_table_phrase(clause, word);
      case Clause::Sign:
        return read_sign(word);
      case Clause::Synchronized:
        entry_.synchronized = true;
        cursor_.accept("LEFT", "RIGHT");
        return;
      case Clause::Justified:
        entry_.justified = true;
        cursor_.accept("RIGHT");
        return;
      case Clause::BlankWhenZero:
        cursor_.accept("WHEN");
        if (!cursor_.accept("ZEROS", "ZEROES")) cursor_.expect("ZERO");
        entry_.blank_when_zero = true;
        return;
      case Clause::ByteLength:
        check_first(entry_.byte_length.has_value(), word);
        cursor_.accept("IS");
        entry_.byte_length = operands_.whole_number();
        if (entry_.byte_length == 0U) throw item_error(entry_, "has a BYTE-LENGTH of 0");
        return;
      case Clause::DateFormat:
        return read_date_format();
      case Clause::Dynamic:
        throw cursor_.error(word, concat(item_name(entry_), " has DYNAMIC LENGTH"))
            .with_detail("Such an item has no fixed size, and cannot be part of a file's record.");
      case Clause::Is:
        if (!cursor_.peek().is("EXTERNAL", "GLOBAL", "TYPEDEF")) throw unknown_clause(word);
        return;
      case Clause::Scope:
        if (cursor_.accept("AS")) operands_.literal();
        return;
      case Clause::Type:
        check_first(description_.type != nullptr, word);
        cursor_.accept("TO", "IS");
        description_.type = &cursor_.peek();
        operands_.name();
        return;
      case Clause::Typedef:
        cursor_.accept("STRONG");
        description_.is_typedef = true;
        return;
    }
  }

  void read_sql_usage() {
    check_first(entry_.picture || entry_.usage, cursor_.next());
    cursor_.expect("TYPE");
    read_sql_type(cursor_, description_);
  }

  void pack_datetime() {
    const uint32_t digits = entry_.picture->positions;
    if (digits == 0 || digits > kMaxDigits) throw item_error(entry_, "has no FORMAT of digits");
    entry_.picture = parse_picture(std::string(digits, '9'), std::nullopt);
  }

  void read_usage(const Token& first) {
    const Token* word = &first;
    if (!usage_of(first.text)) {
      cursor_.accept("IS");
      if (at_sql_type(cursor_)) return read_sql_usage();
      if (!cursor_.peek().is_word()) throw cursor_.expected("a usage");
      word = &cursor_.next();
    }
    const std::optional<Usage> usage = usage_of(word->text);
    if (!usage) {
      // Micro Focus names a type this way.
      check_first(description_.type != nullptr, first);
      description_.type = word;
      return;
    }
    check_first(entry_.usage && entry_.usage != usage, *word);
    entry_.usage = usage;
    if (word->is("OBJECT")) {
      cursor_.expect("REFERENCE");
      if (is_free_name(cursor_.peek())) cursor_.next();
    }
    if (usage >= Usage::BinaryChar && usage <= Usage::BinaryDouble && !cursor_.accept("SIGNED")) {
      entry_.is_unsigned = cursor_.accept("UNSIGNED");
    }
    cursor_.accept("NATIVE");
  }

  void read_sign(const Token& first) {
    check_first(entry_.sign.has_value(), first);
    Sign sign{.leading = first.is("LEADING")};
    if (first.is("SIGN")) {
      cursor_.accept("IS");
      sign.leading = cursor_.accept("LEADING");
      if (!sign.leading && !cursor_.accept("TRAILING"))
        throw cursor_.expected("LEADING or TRAILING");
    }
    sign.separate = cursor_.accept("SEPARATE");
    if (sign.separate) cursor_.accept("CHARACTER");
    entry_.sign = sign;
  }

  void read_date_format() {
    cursor_.expect("FORMAT");
    cursor_.accept("IS");
    const Token& pattern = cursor_.peek();
    if (!pattern.is_word() || pattern.text.find_first_not_of("YXyx") != std::string_view::npos) {
      throw cursor_.expected("a date pattern such as YYXXXX");
    }
    cursor_.next();
  }

  void read_occurs(const Token& word) {
    check_first(entry_.occurs.has_value(), word);
    const auto bound = [&]() -> uint32_t {
      is_unbounded_ = cursor_.accept("UNBOUNDED");
      return is_unbounded_ ? 0 : operands_.whole_number();
    };
    Occurs& occurs = entry_.occurs.emplace();
    occurs.min = 1;
    occurs.max = bound();
    if (!is_unbounded_ && cursor_.accept("TO")) {
      occurs.min = occurs.max;
      occurs.max = bound();
    }
    cursor_.accept("TIMES");
  }

  // These belong to OCCURS, but copybooks have them after other clauses too.
  void read_table_phrase(Clause clause, const Token& word) {
    if (!entry_.occurs)
      throw cursor_.error(word, concat(excerpt(word.text), " must follow OCCURS"));
    if (clause == Clause::Depending) {
      check_first(entry_.occurs->depending_on.has_value(), word);
      cursor_.accept("ON");
      entry_.occurs->depending_on = operands_.qualified_name();
      return;
    }
    cursor_.accept("KEY", "BY");
    cursor_.accept("IS");
    do {
      operands_.qualified_name();
      // A usage that is not known must not pass for one more name.
    } while (is_free_name(cursor_.peek()) && !looks_like_usage(cursor_.peek().text) &&
             !at_sql_type(cursor_) && !at_datetime_format(cursor_));
  }

  static bool looks_like_usage(std::string_view word) {
    // COMP-7, COMP3 and COMP_3, but not COMP-IX or COMPANY.
    const auto is_ascii_letter = [](char c) { return upper(c) >= 'A' && upper(c) <= 'Z'; };
    const auto stem_end = std::find_if_not(word.begin(), word.end(), is_ascii_letter);
    return is_one_of({word.begin(), stem_end}, "COMP", "COMPUTATIONAL") &&
           std::count_if(stem_end, word.end(), is_ascii_letter) <= 1;
  }

  void finish_occurs() {
    Occurs& occurs = *entry_.occurs;
    if (is_unbounded_) {
      if (!occurs.depending_on)
        throw item_error(entry_, "has OCCURS UNBOUNDED without DEPENDING ON");
      return;
    }
    if (occurs.max == 0) throw item_error(entry_, "has OCCURS with a maximum of 0");
    if (occurs.min > occurs.max)
      throw item_error(entry_, "has OCCURS with a minimum above its maximum");
    if (!occurs.depending_on && occurs.max > 1) occurs.min = occurs.max;
  }

  Cursor& cursor_;
  OperandReader& operands_;
  Description& description_;
  Entry& entry_;
  bool is_unbounded_ = false;
  bool has_datetime_format_ = false;
};

// Whether the word after a level number is the entry's name. Copybooks that no compiler has seen
// call items DATE, TYPE or VALUE, so a reserved word is a name where it cannot begin its clause.
bool at_name(const Cursor& cursor) {
  const Token& word = cursor.peek();
  const Token& next = cursor.peek(1);
  if (!word.is_word() || !is_data_name(word.text)) return false;
  const std::optional<Clause> clause = clause_of(word.text);
  if (at_sql_type(cursor)) return !cursor.peek(2).is("IS");
  if (at_datetime_format(cursor)) return cursor.peek(2).is("FORMAT");
  if (!clause || clause == Clause::Scope || is_other_compilers_usage(word.text)) return true;
  if (word.is("DATE")) return !next.is("FORMAT") || cursor.peek(2).is("DATE", "OF");
  if (word.is("OBJECT")) return !next.is("REFERENCE");
  if (word.is("USAGE", "INDEX", "POINTER", "DYNAMIC")) return next.is("PIC", "PICTURE");
  if (!word.is("TYPE", "VALUE", "VALUES", "SIGN", "BLANK")) return false;
  return next.kind == Token::Kind::Period ||
         (begins_clause(next) && !next.is("IS", "LEADING", "TRAILING"));
}

void read_renames(Cursor& cursor, OperandReader& operands, Entry& entry) {
  cursor.expect("RENAMES");
  Renames& renames = entry.renames.emplace();
  renames.first = operands.qualified_name();
  if (cursor.accept("THRU", "THROUGH")) renames.last = operands.qualified_name();
}

void read_condition_values(Cursor& cursor, OperandReader& operands, Entry& entry) {
  if (!cursor.accept("VALUES")) cursor.expect("VALUE");
  cursor.accept("IS", "ARE");
  do {
    for (Literal& low : operands.literals()) entry.values.push_back({std::move(low), {}});
    if (!cursor.accept("THRU", "THROUGH")) continue;
    std::vector<Literal> rest = operands.literals();
    entry.values.back().high = std::move(rest.front());
    for (Literal& low : std::span(rest).subspan(1)) entry.values.push_back({std::move(low), {}});
  } while (!cursor.at_sentence_end() && !cursor.peek().is("WHEN", "SET", "FALSE"));
  if (cursor.at_sentence_end()) return;
  cursor.accept("WHEN");
  if (cursor.accept("SET")) cursor.accept("TO");
  cursor.expect("FALSE");
  cursor.accept("IS");
  operands.literal();
}

// A file description. Its clauses are not checked, except that no entry hides among them.
void skip_file_description(Cursor& cursor) {
  while (!cursor.at_sentence_end()) {
    if (cursor.peek().is("01", "1") && is_free_name(cursor.peek(1)) &&
        !cursor.peek(1).is("TO", "RECORDS", "CHARACTERS", "LINES")) {
      throw cursor.expected("a period");
    }
    cursor.next();
  }
}

// Passes what stands between entries: stray periods, headers and file descriptions.
void skip_to_entry(Cursor& cursor) {
  while (!cursor.at_end() && !cursor.at(Token::Kind::Sql) && !is_level_number(cursor.peek().text)) {
    if (cursor.peek().is("FD", "SD")) {
      skip_file_description(cursor);
    } else if (cursor.peek(1).is("SECTION", "DIVISION") &&
               cursor.accept("DATA", "FILE", "WORKING-STORAGE", "LOCAL-STORAGE", "LINKAGE")) {
      cursor.next();
    } else if (!cursor.at_sentence_end()) {
      throw cursor.expected("a level number")
          .with_hint("If this is not code, check the option copybook_format.");
    }
    cursor.end_sentence();
  }
}

int read_level(Cursor& cursor) {
  const Token& token = cursor.next();
  int level = 0;
  for (const char digit : token.text) level = level * 10 + (digit - '0');
  if (level == 0 || (level > kDeepestLevel && level != kRenamesLevel && level != kLoneLevel &&
                     level != kConstantLevel && level != kConditionLevel)) {
    throw cursor.error(token, concat("invalid level number ", excerpt(token.text)))
        .with_detail("The levels are 01 to 49, 66, 77, 78 and 88.");
  }
  return level;
}

}  // namespace

void read_clauses(Cursor& cursor, OperandReader& operands, Description& description) {
  ClauseReader(cursor, operands, description).read_all();
}

std::optional<Description> read_entry(Cursor& cursor, OperandReader& operands) {
  for (skip_to_entry(cursor); !cursor.at_sentence_end(); skip_to_entry(cursor)) {
    std::optional<Description> description(std::in_place);
    Entry& entry = description->entry;
    entry.position = cursor.context().position_of(cursor.peek());
    entry.level = read_level(cursor);
    const bool needs_name = is_alias(entry) || entry.level == kConstantLevel;
    if (!cursor.accept("FILLER") && (needs_name || at_name(cursor))) entry.name = operands.name();

    if (entry.level == kConstantLevel ||
        (entry.level == kRecordLevel && cursor.peek().is("CONSTANT"))) {
      if (!cursor.accept("CONSTANT")) cursor.expect("VALUE");
      cursor.accept("IS");
      cursor.accept("GLOBAL");
      cursor.accept("AS");
      operands.define_constant(entry.name);
      continue;
    }
    if (entry.level == kRenamesLevel) {
      read_renames(cursor, operands, entry);
    } else if (entry.level == kConditionLevel) {
      read_condition_values(cursor, operands, entry);
    } else {
      read_clauses(cursor, operands, *description);
    }
    cursor.end_sentence();
    return description;
  }
  return std::nullopt;
}

}  // namespace cobol_fdw::copybook
