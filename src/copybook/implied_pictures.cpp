// Clauses that stand in the place of a picture: Db2's SQL TYPE and IBM i's FORMAT.

#include <charconv>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/clauses.hpp"
#include "cobol_fdw/copybook/entry.hpp"

namespace cobol_fdw::copybook {
namespace {

void give_picture(Entry& entry, char symbol, uint64_t positions) {
  try {
    entry.picture = parse_picture(concat(symbol, '(', positions, ')'), std::nullopt);
  } catch (Error& error) {
    error.context = concat(item_name(entry), " at ", error_at(entry.position, "").context);
    throw;
  }
}

// An SQL type, as Db2's precompiler stores it.
struct SqlType {
  std::string_view name;
  Usage usage;  // PIC X COMP is bytes
  std::optional<Usage> length_usage;
  uint32_t size = 0;  // 0 if it follows in parentheses
};

constexpr SqlType kSqlTypes[] = {
    {"BINARY", Usage::Binary, std::nullopt},
    {"VARBINARY", Usage::Binary, Usage::BinaryShort},
    {"BINARY VARYING", Usage::Binary, Usage::BinaryShort},
    {"ROWID", Usage::Binary, Usage::BinaryShort, 40},
    {"BLOB", Usage::Binary, Usage::BinaryLong},
    {"BINARY LARGE OBJECT", Usage::Binary, Usage::BinaryLong},
    {"CLOB", Usage::Display, Usage::BinaryLong},
    {"CHAR LARGE OBJECT", Usage::Display, Usage::BinaryLong},
    {"CHARACTER LARGE OBJECT", Usage::Display, Usage::BinaryLong},
    {"DBCLOB", Usage::Dbcs, Usage::BinaryLong},
    {"BLOB-LOCATOR", Usage::Binary, std::nullopt, 4},
    {"CLOB-LOCATOR", Usage::Binary, std::nullopt, 4},
    {"DBCLOB-LOCATOR", Usage::Binary, std::nullopt, 4},
    {"RESULT-SET-LOCATOR", Usage::Binary, std::nullopt, 4},
    {"RESULT-SET-LOCATOR VARYING", Usage::Binary, std::nullopt, 4},
    {"TABLE AS LOCATOR", Usage::Binary, std::nullopt, 4},
};

// The words of a type with single spaces between them, and its parentheses without any.
std::string read_type_text(Cursor& cursor) {
  if (cursor.accept("XML")) cursor.expect("AS");
  if (!cursor.peek().is_word()) throw cursor.expected("an SQL type");
  std::string text = to_upper(cursor.next().text);
  if (text == "TABLE" && cursor.accept("LIKE")) cursor.next();
  while (cursor.peek().is_word() && !text.ends_with(')')) {
    const std::string word = to_upper(cursor.peek().text);
    const std::string_view stem = std::string_view(word).substr(0, word.find('('));
    const bool is_size = stem.empty() || text.find('(') != std::string::npos;
    if (!is_size && !is_one_of(stem, "VARYING", "LARGE", "OBJECT", "AS", "LOCATOR")) break;
    constexpr size_t kLongestText = 80;
    if (text.size() > kLongestText) break;
    text += concat(is_size ? "" : " ", word);
    cursor.next();
  }
  std::replace(text.begin(), text.end(), '_', '-');
  return text;
}

// The number in "(32K)", or 0 if there is none.
uint64_t size_in(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return 0;
  text = text.substr(1, text.size() - 2);
  const size_t unit = text.empty() ? text.npos : std::string_view("KMG").find(text.back());
  if (unit != text.npos) text.remove_suffix(1);
  if (!is_digits(text)) return 0;
  uint32_t size = UINT32_MAX;  // stays if the number is larger still
  std::from_chars(text.data(), text.data() + text.size(), size);
  return uint64_t{size} << (unit == text.npos ? 0 : 10 * (unit + 1));
}

// A conversion specifier of a FORMAT literal.
struct Specifier {
  std::string_view name;
  std::string_view pattern;  // in to_timestamp's notation
  uint32_t positions;
};

constexpr Specifier kSpecifiers[] = {
    {"@C", "C", 1},    {"%d", "DD", 2},      {"%D", "MM/DD/YY", 8}, {"%H", "HH24", 2},
    {"%I", "HH12", 2}, {"%j", "DDD", 3},     {"%m", "MM", 2},       {"%M", "MI", 2},
    {"@p", "AM", 2},   {"%R", "HH24:MI", 5}, {"%S", "SS", 2},       {"@St", "FF1", 1},
    {"@Sh", "FF2", 2}, {"@So", "MS", 3},     {"@Sm", "US", 6},      {"%y", "YY", 2},
    {"%Y", "YYYY", 4}, {"@Y", "YYYY", 4},    {"%%", "%", 1},        {"@@", "@", 1},
};

// Sets the entry's date_format, and returns how many characters a value has, if the literal tells.
std::optional<uint64_t> translate_format(std::string_view literal, Entry& entry) {
  uint64_t positions = 0;
  for (std::string_view rest = literal; !rest.empty();) {
    const auto* specifier = std::find_if(std::begin(kSpecifiers), std::end(kSpecifiers),
                                         [&](const auto& s) { return rest.starts_with(s.name); });
    if (specifier != std::end(kSpecifiers)) {
      entry.date_format += specifier->pattern;
      positions += specifier->positions;
      rest.remove_prefix(specifier->name.size());
    } else if (rest[0] == '%' || rest[0] == '@' || is_letter(rest[0]) || is_digit(rest[0])) {
      entry.date_format.clear();
      return std::nullopt;
    } else {
      entry.date_format += rest[0];
      ++positions;
      rest.remove_prefix(1);
    }
  }
  return positions;
}

}  // namespace

void read_sql_type(Cursor& cursor, Description& description) {
  cursor.accept("IS");
  const Token& start = cursor.peek();
  const std::string text = read_type_text(cursor);
  const size_t open = std::min(text.find('('), text.size());
  const auto* type = std::find_if(std::begin(kSqlTypes), std::end(kSqlTypes),
                                  [&](const SqlType& t) { return t.name == text.substr(0, open); });
  if (type == std::end(kSqlTypes)) {
    throw cursor.error(start, concat("SQL type ", excerpt(text), " is not supported"))
        .with_detail("The types are BINARY, VARBINARY, BLOB, CLOB, DBCLOB, ROWID and locators.");
  }
  const uint64_t size = open == text.size() ? type->size : size_in(text.substr(open));
  if (size == 0 || (type->size != 0 && open != text.size())) {
    throw cursor.error(start, concat("SQL type ", excerpt(text), " has no valid size"));
  }
  Entry& entry = description.entry;
  give_picture(entry, type->usage == Usage::Dbcs ? 'G' : 'X', size);
  entry.usage = type->usage;
  description.length_usage = type->length_usage;
}

void read_datetime_format(Cursor& cursor, OperandReader& operands, Entry& entry) {
  cursor.accept("OF");
  const Token& kind = cursor.peek();
  if (!cursor.accept("DATE", "TIME", "TIMESTAMP")) throw cursor.expected("DATE, TIME or TIMESTAMP");
  cursor.accept("IS");

  // Without a literal, the program may name a format; ISO's is the default, and needs none.
  std::optional<uint64_t> positions = kind.is("DATE") ? 10 : kind.is("TIME") ? 8 : 26;
  if (cursor.at(Token::Kind::Literal)) positions = translate_format(operands.literal().text, entry);
  if (cursor.accept("SIZE")) {
    cursor.accept("IS");
    positions = operands.whole_number();
  }
  if (cursor.accept("LOCALE")) {
    if (cursor.accept("IS") || (cursor.peek().is_word() && !clause_of(cursor.peek().text))) {
      operands.name();
    }
    entry.date_format.clear();
  }
  if (!positions) throw item_error(entry, "has a FORMAT of unknown size");
  give_picture(entry, 'X', *positions);
}

}  // namespace cobol_fdw::copybook
