#pragma once

#include <list>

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

  void start(const decode::Values& values);
  void add_bare_guesses(size_t digits, bool may_have_spare_digits);
  void add_guesses_for(std::string_view text);
  void add_guess(layout::TypeKind type, std::string format);
  static bool survives(Guess& guess, const decode::Values& values, scan::Mask blanks);
  void note_largest(const decode::Values& values);
  bool is_convincing(const Guess& guess) const;

  scan::ScanContext& context_;
  const table::Column& column_;
  NameHints name_;
  bool has_started_;
  std::list<Guess> guesses_;
  int64_t largest_ = 0;  // of the values, as numbers
};

}  // namespace cobol_fdw::probe
