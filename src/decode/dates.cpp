// Date, time and timestamp columns.

#include <algorithm>
#include <chrono>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/date_format.hpp"
#include "cobol_fdw/decode/stages.hpp"

namespace cobol_fdw::decode {
namespace {

namespace chrono = std::chrono;
using layout::ColumnType;
using layout::Field;
using layout::TypeKind;
using Punctuation = DateFormat::Punctuation;

constexpr chrono::sys_days kEpoch = chrono::year(2000) / 1 / 1;
constexpr int kMostPlaces = 6;
constexpr int kShortestMonth = 28;
constexpr int64_t kDay = chrono::microseconds(chrono::days(1)).count();

// A way in which a date or a time may be written.
struct Spelling {
  explicit Spelling(DateFormat compiled)
      : format(std::move(compiled)),
        has_date(format.has(&DateParts::year)),
        has_day_of_year(format.has(&DateParts::day_of_year)) {}

  DateFormat format;
  bool has_date;
  bool has_day_of_year;
  bool takes_hour_24 = false;
  bool may_be_day_first = false;
};

std::vector<Spelling> compile_all(const std::vector<std::string>& patterns) {
  std::vector<Spelling> spellings;
  for (const std::string& pattern : patterns) {
    spellings.emplace_back(DateFormat::compile(pattern, Punctuation::Exact).value());
    spellings.back().takes_hour_24 = true;
    spellings.back().may_be_day_first = pattern.starts_with("MM");
  }
  return spellings;
}

// ISO's and Db2's. No text matches two of them.
const std::vector<Spelling>& standard_spellings(TypeKind kind) {
  static const auto times = compile_all({"HH24:MI:SS", "HH24.MI.SS", "HH24MISS", "HH24:MI:SS.US",
                                         "HH24.MI.SS.US", "HH24:MI", "HH24.MI"});
  static const auto dates = [] {
    std::vector<std::string> patterns = {"YYYY-MM-DD",           "YYYYMMDD",   "DD.MM.YYYY",
                                         "MM/DD/YYYY",           "YYYY/MM/DD", "YYYYMMDDHH24MISS",
                                         "YYYYMMDD\"T\"HH24MISS"};
    for (const char* time : {"-HH24.MI", " HH24:MI", "\"T\"HH24:MI", " HH24.MI", "-HH24:MI"}) {
      const char separator = std::string_view(time).ends_with(":MI") ? ':' : '.';
      patterns.push_back(concat("YYYY-MM-DD", time, separator, "SS.US"));
      patterns.push_back(concat("YYYY-MM-DD", time, separator, "SS"));
      patterns.push_back(concat("YYYY-MM-DD", time));
    }
    return compile_all(patterns);
  }();
  return kind == TypeKind::Time ? times : dates;
}

// Zeros stand for no date, with or without punctuation; but 00:00:00 is midnight.
bool is_absent(std::string_view text, TypeKind kind) {
  const bool is_time = kind == TypeKind::Time;
  return std::all_of(text.begin(), text.end(), [&](char c) {
    return c == '0' || c == ' ' || (!is_time && (c == '-' || c == '/' || c == '.' || c == ':'));
  });
}

std::optional<int64_t> days_of(const DateParts& parts, bool has_day_of_year) {
  const chrono::year year(parts.year);
  const chrono::year_month_day date = year / parts.month / parts.day;

  if (parts.year < 1 || !date.month().ok() || parts.day < 1) return std::nullopt;
  if (parts.day > kShortestMonth && !date.ok()) return std::nullopt;
  if (has_day_of_year &&
      (parts.day_of_year < 1 || parts.day_of_year > (year.is_leap() ? 366 : 365))) {
    return std::nullopt;
  }
  return (chrono::sys_days(date) - kEpoch).count() + parts.day_of_year - 1;
}

std::optional<int64_t> microseconds_of(const DateParts& parts, bool takes_hour_24) {
  const int64_t seconds = (parts.hour * 60 + parts.minute) * 60 + parts.second;
  const int64_t time = seconds * 1'000'000 + parts.microsecond;
  if (parts.minute > 59 || parts.second > 59 || time > kDay - (takes_hour_24 ? 0 : 1)) {
    return std::nullopt;
  }
  return time;
}

std::string_view type_name(TypeKind kind) {
  return kind == TypeKind::Date ? "date" : kind == TypeKind::Time ? "time" : "timestamp";
}

class DatetimeDecoder final : public Stage {
 public:
  DatetimeDecoder(DecoderPtr source, const ColumnType& type, std::string pattern,
                  const std::optional<DateFormat>& format)
      : Stage(std::move(source)),
        kind_(type.kind),
        tick_(kPowersOfTen[kMostPlaces -
                           std::clamp(type.precision.value_or(kMostPlaces), 0, kMostPlaces)]),
        pattern_(std::move(pattern)) {
    if (format) own_.emplace_back(*format);
    spellings_ = format ? own_ : standard_spellings(kind_);
  }

  void decode(const Cells& cells, Values& out) override {
    convert_each(cells, out, [&](const Values& texts, size_t row) {
      return convert(texts.text(row), out.integers[row]);
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    const Values& input = input_for(bytes);
    if (!input.all_ok) return Stage::explain(bytes, fault);
    const std::string text = quote(input.text(0));
    if (fault == Status::Inexact) {
      return {ErrorKind::InvalidDate, concat("value too precise for type ", type_name(kind_)),
              concat("The column would lose part of ", text, "."),
              "Declare the column as timestamp, or as text."};
    }
    Explanation explanation{
        ErrorKind::InvalidDate,
        concat("invalid ", type_name(kind_)),
        {},
        "Set the column's option format to the way in which the field is written, such as "
        "'YYYYMMDD' or 'HH24MISS'. For values that stand for none, there is null_when."};
    DateParts parts;
    if (!match(input.text(0), parts)) {
      explanation.reason = own_.empty()
                               ? concat(text, " is in no ISO or Db2 spelling.")
                               : concat(text, " does not match the format ", quote(pattern_), ".");
    } else if (is_ambiguous(parts)) {
      explanation.reason = concat(text, " may have the day or the month first.");
    } else {
      explanation.reason = concat("There is no such ", type_name(kind_), " as ", text, ".");
    }
    return explanation;
  }

  Form form() const override { return Form::Integer; }

 private:
  // A column keeps to one spelling, so the last to match is tried first.
  bool match(std::string_view text, DateParts& parts) {
    for (size_t tried = 0; tried < spellings_.size(); ++tried) {
      if (spellings_[current_].format.match(text, parts)) return true;
      current_ = (current_ + 1) % spellings_.size();
    }
    return false;
  }

  bool is_ambiguous(const DateParts& parts) const {
    return spellings_[current_].may_be_day_first && parts.day <= 12 && parts.day != parts.month;
  }

  Status convert(std::string_view text, int64_t& value) {
    if (is_absent(text, kind_)) return Status::Null;
    DateParts parts;
    if (!match(text, parts) || is_ambiguous(parts)) return Status::BadDate;
    const Spelling& spelling = spellings_[current_];
    const auto days = days_of(parts, spelling.has_day_of_year);
    const auto time = microseconds_of(parts, spelling.takes_hour_24);
    if (!days || !time) return Status::BadDate;

    bool is_whole = !parts.has_finer_digits && (tick_ == 1 || *time % tick_ == 0);
    if (kind_ == TypeKind::Date) {
      value = *days;
      is_whole = is_whole && *time == 0;
    } else if (kind_ == TypeKind::Time) {
      value = *time;
      is_whole = is_whole && !spelling.has_date;
    } else {
      value = *days * kDay + *time;
    }
    return is_whole ? Status::Ok : Status::Inexact;
  }

  TypeKind kind_;
  int64_t tick_;  // the microseconds in the column's last decimal place
  std::string pattern_;
  std::vector<Spelling> own_;
  std::span<const Spelling> spellings_;
  size_t current_ = 0;
};

// For a format that only to_timestamp knows.
class ServerDatetime final : public Stage {
 public:
  ServerDatetime(DecoderPtr source, TypeKind kind) : Stage(std::move(source)), kind_(kind) {}

  void decode(const Cells& cells, Values& out) override {
    check_each(cells, out, [&](size_t row) {
      return is_absent(out.text(row), kind_) ? Status::Null : Status::Ok;
    });
  }

  bool needs_server() const override { return true; }

 private:
  TypeKind kind_;
};

// Without a format, a number is padded only where its picture leaves no doubt: 240229 is not a
// date in the year 24, and 1345 is not a time soon after midnight.
size_t standard_width(const Field& field, TypeKind kind) {
  constexpr int kTimeDigits = 6;
  const bool is_whole_time = field.digits == kTimeDigits || field.digits == kTimeDigits + 1;
  return kind == TypeKind::Time && is_whole_time ? kTimeDigits : 1;
}

void check_format(const std::optional<DateFormat>& format, const Field& field, TypeKind kind,
                  const std::string& pattern, bool is_number) {
  const auto unsuitable = [&](std::string detail) {
    return Error(ErrorKind::OptionValue,
                 concat("format ", quote(pattern), " does not suit the column"))
        .with_detail(std::move(detail));
  };
  if (format && !format->has(kind == TypeKind::Time ? &DateParts::hour : &DateParts::year)) {
    throw unsuitable(
        concat("A ", type_name(kind), " needs ", kind == TypeKind::Time ? "an hour." : "a year."));
  }
  if (!format && to_upper(pattern).starts_with("CYY")) {
    throw unsuitable("A century digit goes only with years, months, days and the 24-hour clock.");
  }
  const int places = format ? format->decimal_places() : 0;
  const bool has_all_digits = static_cast<int>(DateFormat::digits_in(pattern)) == field.digits;
  if (is_number && field.scale > 0 && field.scale != places && !has_all_digits) {
    throw Error(ErrorKind::TypeMismatch,
                concat("a number with decimal places is not a ", type_name(kind)))
        .with_hint(
            "Give the column a format that accounts for every digit, such as 'HH24MISSFF2'.");
  }
}

}  // namespace

DecoderPtr to_datetime(DecoderPtr source, const Field& field, const ColumnType& type,
                       const ValueOptions& options) {
  const bool is_number = source->form() != Form::Text;
  const std::string pattern = options.date_format.value_or("");
  std::optional<DateFormat> format;
  if (options.date_format) {
    format = DateFormat::compile(pattern, is_number ? Punctuation::Dropped : Punctuation::Any);
  }
  check_format(format, field, type.kind, pattern, is_number);
  if (is_number) {
    const size_t width =
        options.date_format ? DateFormat::digits_in(pattern) : standard_width(field, type.kind);
    source = print_digits(std::move(source), width);
  }
  if (options.date_format && !format) {
    return std::make_unique<ServerDatetime>(std::move(source), type.kind);
  }
  return std::make_unique<DatetimeDecoder>(std::move(source), type, pattern, format);
}

}  // namespace cobol_fdw::decode
