#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "cobol_fdw/copybook/tokens.hpp"

// Reading one entry at a time.
namespace cobol_fdw::copybook {

// Reads the operands of clauses, where a level 78 constant may stand for a literal.
class OperandReader {
 public:
  OperandReader(Cursor& cursor, std::optional<DecimalPoint> decimal_point)
      : cursor_(cursor), decimal_point_(decimal_point) {}

  // Reads the rest of a constant's entry.
  void define_constant(const std::string& name);

  std::string name();
  Reference qualified_name();
  uint32_t whole_number();
  Picture picture(const Entry& entry);
  Literal literal();

  // One literal, or several that only commas separate, as in 1,2,3.
  std::vector<Literal> literals();

  // Reads the operand of an item's VALUE clause. It is null if it cannot be understood, which must
  // not keep a file from being read.
  std::shared_ptr<const Literal> initial_value();

 private:
  const Literal* find_constant(std::string_view name, const Token& place) const;
  std::string with_constants(std::string_view picture, const Token& place) const;
  std::optional<Literal> simple_literal();
  std::optional<Literal> constant_value();

  Cursor& cursor_;
  std::optional<DecimalPoint> decimal_point_;
  // Empty for a constant whose value cannot be worked out, which matters only if it is used.
  std::unordered_map<std::string, std::optional<Literal>> constants_;
};

// An entry without its children, and what it says of types.
struct Description {
  Entry entry;
  bool is_typedef = false;
  const Token* type = nullptr;  // its name in a TYPE clause
  // For an SQL TYPE whose data follows a length, the usage of that length.
  std::optional<Usage> length_usage;
};

// These read what follows SQL TYPE and FORMAT, and give the entry the picture that is implied.
void read_sql_type(Cursor& cursor, Description& description);
void read_datetime_format(Cursor& cursor, OperandReader& operands, Entry& entry);

// Reads the clauses that follow an entry's name, up to its period.
void read_clauses(Cursor& cursor, OperandReader& operands, Description& description);

// Reads the next entry that is no constant. Returns nothing at the end of the text, and at an SQL
// statement.
std::optional<Description> read_entry(Cursor& cursor, OperandReader& operands);

// Nests all the entries by their levels, and expands types.
std::vector<Entry> read_tree(Cursor& cursor, OperandReader& operands);

}  // namespace cobol_fdw::copybook
