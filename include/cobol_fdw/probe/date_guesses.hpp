#pragma once

#include <list>
#include <variant>

#include "cobol_fdw/probe/profile.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::probe {

// What the words of a field's name say that it holds.
struct NameHints {
  explicit NameHints(std::string_view name);

  bool is_date = false;
  bool is_time = false;
  bool is_identifier = false;
  bool is_quantity = false;
};

// Finds out whether a column of text or whole numbers holds dates or times. Each likely format is
// tried with the decoder that the column would have, until a value rules it out.
class DateGuesses {
 public:
  DateGuesses(scan::ScanContext& context, const table::Column& column);

  // `values` are the column's own for these rows. `blanks` marks those that will become NULL.
  void test(const scan::Rows& rows, const decode::Values& values, scan::Mask blanks);
  // Adds the one format that fits, or else a remark. Returns whether any fits.
  bool propose(Proposal& proposal) const;

 private:
  struct Guess {
    table::Column column;
    std::string format;  // empty for the spellings that need none
    bool is_bare;        // nothing but digits, which any number or code might match by chance
    bool lacks_century;
    std::unique_ptr<scan::ColumnReader> reader = nullptr;
    int64_t earliest = INT64_MAX;  // of the decoded values
  };

  void start(const decode::Values& values, scan::Mask blanks);
  void add_bare_guesses(size_t digits, bool may_have_spare_digits);
  void add_guesses_for(std::string_view text);
  void add_guess(layout::TypeKind type, std::string format);
  void list_untested(const decode::Values& values, scan::Mask blanks);
  bool survives(Guess& guess) const;
  void note_largest(const decode::Values& values);
  bool is_convincing(const Guess& guess) const;

  scan::ScanContext& context_;
  const table::Column& column_;
  NameHints name_;
  bool has_started_;
  std::list<Guess> guesses_;
  // Dates tend to repeat, so a value that has been tested is remembered while that pays.
  std::unique_ptr<scan::CodeMemo<std::monostate, 14>> tested_;
  uint64_t values_seen_ = 0;
  uint64_t values_tested_ = 0;
  std::vector<uint8_t> is_untested_;  // by value of the batch
  scan::RowBuffer untested_rows_;
  int64_t largest_ = 0;  // of the values, as numbers
};

}  // namespace cobol_fdw::probe
