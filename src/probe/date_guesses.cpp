#include "cobol_fdw/probe/date_guesses.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/date_format.hpp"

namespace cobol_fdw::probe {
namespace {

using decode::DateFormat;
using decode::Status;
using layout::TypeKind;
using Parts = std::vector<std::string_view>;

constexpr std::string_view kDateWords[] = {"DATE", "DT", "DTE", "DAT", "DATUM", "DOB", "BORN"};
constexpr std::string_view kTimeWords[] = {"TIME", "TM", "TME", "HHMM", "HHMMSS"};
constexpr std::string_view kIdentifierWords[] = {
    "ID",  "NO",  "NR",  "NUM", "NBR",  "NUMBER",  "CD",    "CODE",   "KEY",    "REF",
    "ZIP", "SSN", "PIN", "SKU", "ACCT", "ACCOUNT", "PHONE", "POSTAL", "BRANCH", "POSTCODE"};
constexpr std::string_view kQuantityWords[] = {
    "AMT",    "AMOUNT",  "QTY",   "QUANTITY", "CNT",  "COUNT",  "TOT",    "TOTAL", "SUM",
    "BAL",    "BALANCE", "PRICE", "COST",     "FEE",  "LIMIT",  "SALARY", "RATE",  "LEN",
    "LENGTH", "SIZE",    "SCORE", "AGE",      "DAYS", "MONTHS", "UNITS",  "WEIGHT"};

struct BareFormat {
  std::string_view format;
  TypeKind type = TypeKind::Date;
  bool needs_name = false;  // too many other numbers match it
};

constexpr BareFormat kBareFormats[] = {{"YYYYMMDD"},
                                       {"DDMMYYYY"},
                                       {"MMDDYYYY"},
                                       {"YYYYDDD"},
                                       {"CYYMMDD"},
                                       {"YYMMDD"},
                                       {"DDMMYY"},
                                       {"MMDDYY"},
                                       {"YYYYMM"},
                                       {"YYDDD", TypeKind::Date, true},
                                       {"HH24MISS", TypeKind::Time},
                                       {"HH24MI", TypeKind::Time, true},
                                       {"HH24MISSFF2", TypeKind::Time, true},
                                       {"YYYYMMDDHH24MI", TypeKind::Timestamp},
                                       {"YYYYMMDDHH24MISS", TypeKind::Timestamp},
                                       {"YYYYMMDDHH24MISSFF2", TypeKind::Timestamp},
                                       {"YYYYMMDDHH24MISSMS", TypeKind::Timestamp},
                                       {"YYYYMMDDHH24MISSUS", TypeKind::Timestamp}};

// With fewer digits than this, a date is told from other numbers partly by its field's name.
constexpr size_t kTellingDigits = 8;
// Two-digit years are tried with this first_year. Those before kFirstSureYear would read otherwise
// with the option unset, and so are in doubt.
constexpr int kTrialFirstYear = 1940;
constexpr int kFirstSureYear = 1970;

constexpr int64_t first_day_of(int year) {
  namespace chrono = std::chrono;
  return (chrono::sys_days(chrono::year(year) / 1 / 1) -
          chrono::sys_days(chrono::year(2000) / 1 / 1))
      .count();
}

constexpr int64_t units_per_day(TypeKind type) {
  return type == TypeKind::Date ? 1 : std::chrono::microseconds(std::chrono::days(1)).count();
}

// A text with 9 for each digit and A for each letter.
std::string shape_of(std::string_view text) {
  std::string shape = to_upper(text);
  for (char& c : shape) c = is_digit(c) ? '9' : c >= 'A' && c <= 'Z' ? 'A' : c;
  return shape;
}

// The format that has a text's own marks between these parts, if the text matches it.
std::optional<std::string> format_like(std::string_view text, const Parts& parts) {
  std::string format(parts.front());
  size_t used = 1;
  for (const char c : text) {
    if (is_digit(c)) continue;
    if (used == parts.size()) return std::nullopt;
    format += concat(c == 'T' ? "\"T\"" : concat(c), parts[used++]);
  }
  const auto compiled = DateFormat::compile(format, DateFormat::Punctuation::Any);
  decode::DateParts found;
  if (used < parts.size() || !compiled || !compiled->match(text, found)) return std::nullopt;
  return format;
}

bool may_hold_dates(const table::Column& column) {
  if (column.is_metadata() || column.options.values.as_hex) return false;
  const layout::Item& item = *column.origin.address.item;
  if (item.role == layout::Role::Condition || !item.counted_items.empty()) return false;
  const bool is_number = column.field.is_decimal() && column.field.scale == 0;
  return column.type.kind == TypeKind::Text ? is_number || column.field.is_text()
                                            : is_number && column.type.kind <= TypeKind::Numeric;
}

}  // namespace

NameHints::NameHints(std::string_view name) {
  std::string list(name);
  std::ranges::replace_if(
      list, [](char c) { return c == '-' || c == '_'; }, ',');
  for (const std::string& word : split_list(list)) {
    const auto is_among = [&](const auto& words) { return std::ranges::count(words, word) > 0; };
    is_date = is_date || is_among(kDateWords);
    is_time = is_time || is_among(kTimeWords);
    // The last such word counts, as in ACCT-BAL and FEE-CODE. NO-OF-ITEMS is a quantity too.
    if (is_among(kQuantityWords) || (word == "OF" && is_identifier)) {
      is_quantity = true;
      is_identifier = false;
    } else if (is_among(kIdentifierWords)) {
      is_quantity = false;
      is_identifier = true;
    }
  }
}

DateGuesses::DateGuesses(scan::ScanContext& context, const table::Column& column)
    : context_(context),
      column_(column),
      name_(column.is_metadata() ? "" : column.origin.address.item->name()),
      has_started_(!may_hold_dates(column)) {}

// The first value that is neither blank nor zero decides which formats are worth trying.
void DateGuesses::start(const decode::Values& values, scan::Mask blanks) {
  if (column_.field.is_decimal()) {
    has_started_ = true;
    return add_bare_guesses(column_.field.digits, true);
  }
  for (size_t row = 0; row < values.count && !has_started_; ++row) {
    const std::string_view text = strip(values.text(row));
    has_started_ = text.find_first_not_of("0 -/.:") != std::string_view::npos &&
                   (blanks.empty() || blanks[row] == 0);
    if (has_started_) add_guesses_for(text);
  }
}

void DateGuesses::add_bare_guesses(size_t digits, bool may_have_spare_digits) {
  for (const auto& [format, type, needs_name] : kBareFormats) {
    const size_t needed = DateFormat::digits_in(format);
    const bool is_named = type == TypeKind::Time ? name_.is_time : name_.is_date;
    const bool is_otherwise_named =
        name_.is_date || name_.is_time || name_.is_identifier || name_.is_quantity;
    const bool is_telling = needed >= kTellingDigits && !needs_name && !name_.is_quantity;
    if (!is_named && !is_telling && (needs_name || is_otherwise_named)) continue;
    // A packed field has an odd number of digits, and a binary one often more than it needs.
    const bool has_room = digits == needed + 1 || (digits > needed && (is_named || is_telling));
    const bool is_short_time = needs_name && digits > needed + 1;
    if (digits == needed || (may_have_spare_digits && has_room && !is_short_time)) {
      add_guess(type, std::string(format));
    }
  }
}

void DateGuesses::add_guesses_for(std::string_view text) {
  const std::string shape = shape_of(text);
  if (shape.find_first_not_of('9') == std::string::npos) {
    return add_bare_guesses(shape.size(), false);
  }
  // The spellings of ISO and Db2 need no format, and may then vary in their decimal places.
  if (shape.starts_with("9999-99-99")) {
    return add_guess(shape.size() == 10 ? TypeKind::Date : TypeKind::Timestamp, "");
  }
  if (shape.starts_with("99:99") || shape.starts_with("9:99")) return add_guess(TypeKind::Time, "");
  for (const std::string_view mark : {"", "-", " ", "/"}) {
    for (const std::string_view year : {"YY", "YYYY"}) {
      if (shape != concat("99", mark, "AAA", mark, std::string(year.size(), '9'))) continue;
      return add_guess(TypeKind::Date, concat("DD", mark, "MON", mark, year));
    }
  }

  const Parts clock = {"HH24", "MI", "SS", "US"};
  const auto try_parts = [&](TypeKind type, Parts parts, size_t clock_parts) {
    parts.insert(parts.end(), clock.begin(), clock.begin() + static_cast<int>(clock_parts));
    if (auto format = format_like(text, parts)) add_guess(type, std::move(*format));
  };
  const bool may_be_time = shape.starts_with("99.99.99") && (name_.is_time || !name_.is_date);
  if (may_be_time) {
    for (const size_t count : {3, 4}) try_parts(TypeKind::Time, {}, count);
  }
  if (!guesses_.empty() && name_.is_time && !name_.is_date) return;
  for (const Parts& date : std::vector<Parts>{{"YYYY", "MM", "DD"},
                                              {"DD", "MM", "YYYY"},
                                              {"MM", "DD", "YYYY"},
                                              {"YY", "MM", "DD"},
                                              {"DD", "MM", "YY"},
                                              {"MM", "DD", "YY"},
                                              {"YYYYMMDD"}}) {
    // Sort codes and part numbers look like dates whose years have two digits.
    const bool is_telling = date.front().size() > 2 || date.back().size() > 2;
    if (!is_telling && name_.is_identifier && !name_.is_date) continue;
    try_parts(TypeKind::Date, date, 0);
    for (const size_t count : {2, 3, 4}) try_parts(TypeKind::Timestamp, date, count);
  }
  try_parts(TypeKind::Timestamp, {"YYYYMMDD", "HH24MISS"}, 0);
}

void DateGuesses::add_guess(TypeKind type, std::string format) {
  const auto is_letter_or_digit = [](char c) { return is_digit(c) || (c >= 'A' && c <= 'Z'); };
  const bool has_month_name = format.find("MON") != std::string::npos;
  const bool is_bare =
      !format.empty() && !has_month_name && std::ranges::all_of(format, is_letter_or_digit);
  const bool lacks_century = DateFormat::has_keyword(format, "YY") && !format.starts_with('C') &&
                             !column_.options.values.first_year;
  Guess& guess = guesses_.emplace_back(Guess{column_, std::move(format), is_bare, lacks_century});
  guess.column.type = {type};
  ValueOptions& options = guess.column.options.values;
  if (!guess.format.empty()) options.date_format = guess.format;
  if (lacks_century) options.first_year = kTrialFirstYear;
  try {
    guess.reader = std::make_unique<scan::ColumnReader>(context_, guess.column);
  } catch (const Error&) {
    guesses_.pop_back();
  }
}

void DateGuesses::test(const scan::Rows& rows, const decode::Values& values, scan::Mask blanks) {
  if (!has_started_) start(values, blanks);
  if (guesses_.empty()) return;
  list_untested(values, blanks);
  // The elements of an array cannot be read one by one.
  const scan::Rows wanted = column_.is_array ? rows : untested_rows_.keep(rows, is_untested_);
  if (wanted.empty()) return;
  guesses_.remove_if([&](Guess& guess) {
    guess.reader->read(wanted);
    return !survives(guess);
  });
  if (largest_ < kPowersOfTen[kTellingDigits - 2]) note_largest(values);
}

void DateGuesses::list_untested(const decode::Values& values, scan::Mask blanks) {
  constexpr uint64_t kValuesBeforeGivingUp = 20'000;
  const bool do_repeat =
      values_tested_ < kValuesBeforeGivingUp || values_tested_ * 2 < values_seen_;
  if (!do_repeat || values.form == decode::Form::Wide) {
    tested_.reset();
  } else if (tested_ == nullptr && values_seen_ > 0) {
    tested_ = std::make_unique<decltype(tested_)::element_type>();
  }
  is_untested_.resize(values.count);
  for (size_t row = 0; row < values.count; ++row) {
    is_untested_[row] = values.status[row] == Status::Ok && (blanks.empty() || blanks[row] == 0);
  }
  for (size_t row = 0; tested_ != nullptr && row < values.count; ++row) {
    if (is_untested_[row] == 0) continue;
    const uint64_t code = values.form == decode::Form::Text
                              ? std::hash<std::string_view>()(values.text(row))
                              : values.integers[row];
    is_untested_[row] = !tested_->has(code);
    if (is_untested_[row] != 0) tested_->add(code);
  }
  values_seen_ += values.count;
  values_tested_ += std::ranges::count(is_untested_, 1);
}

bool DateGuesses::survives(Guess& guess) const {
  const TypeKind type = guess.column.type.kind;
  const int64_t unit = units_per_day(type);
  const bool is_limited = guess.is_bare && type != TypeKind::Time;
  const int64_t least = is_limited ? first_day_of(1850) * unit : INT64_MIN;
  const int64_t most =
      is_limited ? first_day_of(guess.format.starts_with('C') ? 2100 : 2200) * unit : INT64_MAX;
  // These two days stand for "since ever" and "for ever".
  const int64_t first_day = first_day_of(1) * unit;
  const int64_t last_day = (first_day_of(10000) - 1) * unit;

  const decode::Values& dates = guess.reader->values();
  for (size_t row = 0; row < dates.count; ++row) {
    if (column_.is_array && is_untested_[row] == 0) continue;
    if (dates.status[row] != Status::Ok) {
      if (dates.status[row] != Status::Null || guess.column.not_null) return false;
    } else if (const int64_t date = dates.integers[row]; date >= least && date < most) {
      guess.earliest = std::min(guess.earliest, date);
    } else if (date != first_day && date < last_day) {
      return false;
    }
  }
  return true;
}

void DateGuesses::note_largest(const decode::Values& values) {
  for (size_t row = 0; row < values.count; ++row) {
    int64_t number = 0;
    if (values.form == decode::Form::Text) {
      const std::string_view text = strip(values.text(row));
      std::from_chars(text.data(), text.data() + text.size(), number);
    } else {
      number = static_cast<int64_t>(std::min<Int128>(values.decimal(row).unscaled, INT64_MAX));
    }
    largest_ = std::max(largest_, number);
  }
}

// Small numbers pass for times just after midnight, and for days of the year 2000.
bool DateGuesses::is_convincing(const Guess& guess) const {
  if (guess.earliest == INT64_MAX) return false;
  const size_t digits = DateFormat::digits_in(guess.format);
  if (!guess.is_bare || digits >= kTellingDigits) return true;
  const bool is_named = name_.is_date || name_.is_time;
  return largest_ >= (is_named ? 1 : kPowersOfTen[digits - 2]);
}

bool DateGuesses::propose(Proposal& proposal) const {
  std::vector<std::string> readings;
  const Guess* last = nullptr;
  for (const Guess& guess : guesses_) {
    if (!is_convincing(guess)) continue;
    last = &guess;
    readings.push_back(concat("a ", decode::datetime_name(guess.column.type.kind),
                              " in the format '", guess.format, "'"));
  }
  if (last == nullptr) return false;

  const TypeKind type = last->column.type.kind;
  if (readings.size() > 1) {
    proposal.remark = concat("Ambiguous: every value fits ", join(readings, ", and also "),
                             ". Ask the sender which is meant.");
  } else if (last->lacks_century &&
             last->earliest < first_day_of(kFirstSureYear) * units_per_day(type)) {
    proposal.remark = concat("Every value fits ", readings.front(),
                             ", but some years may be in either of two centuries. Give the column "
                             "that type and format, and the option first_year.");
  } else {
    proposal.type = decode::datetime_name(type);
    if (!last->format.empty()) proposal.settings.push_back({"format", last->format});
  }
  return true;
}

}  // namespace cobol_fdw::probe
