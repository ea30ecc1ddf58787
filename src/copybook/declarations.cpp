#include "cobol_fdw/copybook/declarations.hpp"

#include <span>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/copybook/literal.hpp"
#include "cobol_fdw/copybook/words.hpp"

namespace cobol_fdw::copybook {
namespace {

// Cuts SQL into words, quoted texts and single symbols, and passes over its comments.
class SqlWords {
 public:
  explicit SqlWords(std::string_view sql) : rest_(sql) {}

  // Empty at the end.
  std::string_view next() {
    check_interrupts();
    for (rest_ = strip(rest_); rest_.starts_with("--") || rest_.starts_with("/*");) {
      take(rest_.starts_with("--") ? end_of("\n") : end_of("*/"));
      rest_ = strip(rest_);
    }
    if (rest_.empty()) return {};
    if (is_quote(rest_[0])) return take(std::max<size_t>(literal_length(rest_), 1));
    const auto end = std::find_if_not(rest_.begin(), rest_.end(), is_name_character);
    const std::string_view word(rest_.begin(), end);
    return take(std::max<size_t>(word.substr(0, word.find("--")).size(), 1));
  }

  // Passes "DECLARE name TABLE (", if the statement begins so.
  bool accept_table_heading() {
    if (!same_word(next(), "DECLARE")) return false;
    std::string_view word;
    do {
      next();
      word = next();
    } while (word == "." || word == "/");
    return same_word(word, "TABLE") && next() == "(";
  }

  // The rest, up to a space or line end.
  std::string_view next_name() {
    rest_ = strip(rest_);
    return take(std::min(rest_.find_first_of(" \n"), rest_.size()));
  }

 private:
  size_t end_of(std::string_view mark) const {
    const size_t at = rest_.find(mark, 2);
    return at == std::string_view::npos ? rest_.size() : at + mark.size();
  }

  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view rest_;
};

// Whether each column in turn may be NULL.
std::vector<bool> nullable_columns(std::string_view sql) {
  SqlWords words(sql);
  words.accept_table_heading();
  std::vector<bool> columns = {true};
  std::string_view previous;
  for (int depth = 1; depth > 0;) {
    const std::string_view word = words.next();
    if (word.empty()) break;
    depth += static_cast<int>(word == "(") - static_cast<int>(word == ")");
    if (depth == 1 && word == ",") columns.push_back(true);
    if (same_word(word, "NULL") && same_word(previous, "NOT")) columns.back() = false;
    previous = word;
  }
  return columns;
}

bool is_indicator_structure(const Entry& entry) {
  return entry.level == kRecordLevel && entry.children.size() == 1 && entry.children[0].occurs &&
         entry.children[0].name.ends_with("INDSTRUC");
}

// Whether an entry has parts that could each be a column. Those of a VARCHAR pair could not.
bool has_parts(const Entry& entry) {
  return std::any_of(entry.children.begin(), entry.children.end(),
                     [](const Entry& child) { return child.level < kDeepestLevel; });
}

void collect_items(std::span<Entry> entries, bool opens_groups, std::vector<Entry*>& items) {
  for (Entry& entry : entries) {
    const bool is_padding = entry.name.empty() && entry.children.empty();
    if (is_alias(entry) || entry.redefines || is_padding) continue;
    if (opens_groups && has_parts(entry)) {
      collect_items(entry.children, true, items);
    } else {
      items.push_back(&entry);
    }
  }
}

// An 01, or the top items of a record that has none.
using Record = std::span<Entry>;

std::vector<Record> records_of(std::vector<Entry>& entries) {
  std::vector<Record> records;
  for (auto first = entries.begin(); first != entries.end();) {
    const auto end =
        is_outermost(*first) ? first + 1 : std::find_if(first, entries.end(), is_outermost);
    if (first->level != kLoneLevel && !is_indicator_structure(*first)) {
      records.emplace_back(first, end);
    }
    first = end;
  }
  return records;
}

void match(const TableDeclaration& declaration, Record record) {
  const std::vector<bool> columns = nullable_columns(declaration.sql);
  Entry& first = record.front();
  const Record top = is_outermost(first) && has_parts(first) ? Record(first.children) : record;

  // DCLGEN writes an item for each column. Edited members also gather columns into groups.
  std::vector<Entry*> items;
  collect_items(top, false, items);
  if (items.size() != columns.size()) {
    items.clear();
    collect_items(top, true, items);
  }
  first.declared = {columns.size(), items.size()};
  if (items.size() != columns.size()) return;
  for (size_t i = 0; i < items.size(); ++i) items[i]->is_nullable = columns[i];
}

}  // namespace

std::optional<std::string_view> included_member(std::string_view sql) {
  SqlWords words(sql);
  if (!same_word(words.next(), "INCLUDE")) return std::nullopt;
  const std::string_view member = words.next_name();
  if (is_one_of(member, "SQLCA", "SQLDA")) return std::nullopt;
  const bool is_unclosed =
      !member.empty() && is_quote(member[0]) && literal_length(member) != member.size();
  return is_unclosed ? std::string_view() : member;
}

bool declares_table(std::string_view sql) {
  return SqlWords(sql).accept_table_heading();
}

void match_declarations(const std::vector<TableDeclaration>& declarations,
                        std::vector<Entry>& entries) {
  if (declarations.empty()) return;
  const std::vector<Record> records = records_of(entries);
  // Where some records have no declaration, each declaration stands before its own.
  const bool are_paired = records.size() == declarations.size();
  auto record = records.begin();
  for (auto declaration = declarations.begin(); declaration != declarations.end(); ++declaration) {
    const auto is_before_record = [&](const TableDeclaration& candidate) {
      return candidate.next_entry <= static_cast<size_t>(record->data() - entries.data());
    };
    while (!are_paired && record != records.end() && !is_before_record(*declaration)) ++record;
    if (record == records.end()) return;
    const auto next = declaration + 1;
    if (!are_paired && next != declarations.end() && is_before_record(*next)) continue;
    match(*declaration, *record++);
  }
}

void prepare_unload(std::vector<Entry>& entries, const LayoutOptions& options) {
  const auto is_declared = [](const Entry& entry) { return entry.declared.has_value(); };
  const bool has_declaration = std::any_of(entries.begin(), entries.end(), is_declared);
  if (has_declaration && (options.null_indicators || options.varchar)) {
    std::erase_if(entries, is_indicator_structure);
  }
  if (!options.null_indicators) return;
  if (!has_declaration) {
    throw Error(ErrorKind::OptionValue,
                "option \"null_indicators\" needs an EXEC SQL DECLARE TABLE in the copybook")
        .with_detail("Only that statement says which columns may be NULL.")
        .with_hint(
            "Use the member as DCLGEN wrote it. If the copybook lists the indicator bytes itself, "
            "give the columns the option null_when instead.");
  }
  for (const Entry& entry : entries) {
    if (!entry.declared || entry.declared->columns == entry.declared->items) continue;
    throw error_at(entry.position, "record does not match its EXEC SQL DECLARE TABLE")
        .with_detail(concat("The table has ", count_of(entry.declared->columns, "column"),
                            ", and the record has ", count_of(entry.declared->items, "item"), "."))
        .with_hint(
            "The option null_indicators matches them in order, so the record must have one item "
            "or VARCHAR pair for each column, and none for the indicators.");
  }
}

}  // namespace cobol_fdw::copybook
