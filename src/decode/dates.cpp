// Date, time and timestamp columns.

#include <algorithm>
#include <chrono>
#include <cmath>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/date_kernel.hpp"
#include "cobol_fdw/decode/representation.hpp"

namespace cobol_fdw::decode {
namespace {

namespace chrono = std::chrono;
using layout::ColumnType;
using layout::Field;
using layout::TypeKind;
using Punctuation = DateFormat::Punctuation;

constexpr int kShortestMonth = 28;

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

// The spellings of ISO and Db2. No text matches two of them.
const std::vector<Spelling>& standard_spellings(TypeKind kind) {
  static const auto times =
      compile_all({"HH24:MI:SS", "HH24.MI.SS", "HH24MISS", "HH24:MI:SS.US", "HH24.MI.SS.US",
                   "HH24:MI", "HH24.MI", "HH12:MI AM", "HH12:MI:SS AM", "HH12 AM"});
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

// Zeros stand for no date, with or without punctuation; but in a time they are midnight.
bool is_absent(std::string_view text, TypeKind kind) {
  return text.find_first_not_of(kind == TypeKind::Time ? " " : "0 -/.:") == text.npos;
}

bool has_four_digits(std::string_view text) {
  const auto both = [](char c, char) { return is_digit(c); };
  return std::search_n(text.begin(), text.end(), 4, '0', both) != text.end();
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

class DatetimeDecoder final : public Adapter {
 public:
  // For the kernel, which takes a field's values before they have been printed.
  struct Unprinted {
    Decoder* decoder;     // null to do without the kernel
    size_t least_digits;  // with which a number is printed
  };

  DatetimeDecoder(DecoderPtr inner, Unprinted unprinted, const ColumnType& type,
                  std::string pattern, const std::optional<DateFormat>& format,
                  std::optional<int> first_year)
      : Adapter(std::move(inner)),
        unprinted_(unprinted),
        kind_(type.kind),
        tick_(kPowersOfTen[kMaxPlaces -
                           std::clamp(type.precision.value_or(kMaxPlaces), 0, kMaxPlaces)]),
        pattern_(std::move(pattern)),
        first_year_(first_year) {
    if (format) own_.emplace_back(*format);
    spellings_ = format ? own_ : standard_spellings(kind_);
  }

  void decode(const Cells& cells, Values& out) override {
    // Choosing a kernel would take longer than converting a few values.
    constexpr size_t kLeastRows = 8;
    if (cells.count() < kLeastRows || !choose_kernel()) return convert_all(cells, out);
    unprinted_.decoder->decode(cells, fields_);
    out.reset(Form::Integer, cells.count());
    deferred_rows_.clear();
    kernel_->convert(fields_, out, deferred_rows_);
    if (!deferred_rows_.empty()) convert_deferred(cells, out);
  }

  Explanation explain(Bytes bytes, Status fault) override {
    const Values& input = input_for(bytes);
    if (!input.all_ok) return Adapter::explain(bytes, fault);
    const std::string text = quote(input.text(0));
    if (fault == Status::Inexact) {
      return {ErrorKind::InvalidDate, concat("value too precise for type ", datetime_name(kind_)),
              concat("The column would lose part of ", text, "."),
              "Declare the column as timestamp, or as text."};
    }
    Explanation explanation{
        ErrorKind::InvalidDate,
        concat("invalid ", datetime_name(kind_)),
        {},
        "Set the column's option format to the way in which the field is written, such as "
        "'YYYYMMDD' or 'HH24MISS'. For values that stand for none, there is null_when."};
    DateParts parts;
    if (!match(input.text(0), parts)) {
      explanation.reason = own_.empty()
                               ? concat(text, " is in no ISO or Db2 spelling.")
                               : concat(text, " does not match the format ", quote(pattern_), ".");
    } else if (is_ambiguous(parts) || (spellings_[current_].may_be_day_first && parts.month > 12)) {
      explanation.reason = concat(text, parts.month > 12 ? " does not have the month first."
                                                         : " may have the day or the month first.");
      explanation.hint = "Set the column's option format to 'MM/DD/YYYY' or 'DD/MM/YYYY'.";
    } else if (!add_century(parts)) {
      explanation.reason = concat("The year of ", text, " may be in either of two centuries.");
      explanation.hint = kFirstYearHint;
    } else {
      explanation.reason = concat("There is no such ", datetime_name(kind_), " as ", text, ".");
    }
    return explanation;
  }

  Form form() const override { return Form::Integer; }

 private:
  // For the spelling that matched last. Returns whether there is one.
  bool choose_kernel() {
    if (unprinted_.decoder == nullptr) return false;
    const Spelling& spelling = spellings_[current_];
    if (std::exchange(kernel_spelling_, &spelling) == &spelling) return kernel_.has_value();
    kernel_.reset();
    if (!spelling.may_be_day_first &&
        (tick_ == 1 || !spelling.format.has(&DateParts::microsecond))) {
      kernel_ = DateKernel::of(spelling.format, kind_, first_year_, unprinted_.decoder->form(),
                               unprinted_.least_digits);
    }
    return kernel_.has_value();
  }

  void convert_all(const Cells& cells, Values& out) {
    convert_each(cells, out, [&](const Values& texts, size_t row) {
      return convert(texts.text(row), out.integers[row]);
    });
  }

  void convert_deferred(const Cells& cells, Values& out) {
    std::vector<uint32_t> offsets;
    std::vector<uint32_t> sizes;
    offsets.reserve(deferred_rows_.size());
    for (const uint32_t row : deferred_rows_) {
      offsets.push_back(cells.offsets[row]);
      if (!cells.sizes.empty()) sizes.push_back(cells.sizes[row]);
    }
    convert_all({cells.base, offsets, sizes}, deferred_);
    for (size_t i = 0; i < deferred_.count; ++i) {
      out.integers[deferred_rows_[i]] = deferred_.integers[i];
      if (deferred_.status[i] != Status::Ok) out.mark(deferred_rows_[i], deferred_.status[i]);
    }
  }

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

  bool add_century(DateParts& parts) const {
    if (!spellings_[current_].format.lacks_century()) return true;
    const std::optional<int> year = full_year(parts.year, first_year_);
    parts.year = year.value_or(0);
    return year.has_value();
  }

  Status convert(std::string_view text, int64_t& value) {
    if (is_absent(text, kind_)) return Status::Null;
    DateParts parts;
    if (!match(text, parts)) {
      value = 0;
      const bool is_midnight = kind_ == TypeKind::Time && text.find_first_not_of('0') == text.npos;
      return is_midnight ? Status::Ok : Status::BadDate;
    }
    if (is_ambiguous(parts) || !add_century(parts)) return Status::BadDate;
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

  Unprinted unprinted_;
  TypeKind kind_;
  int64_t tick_;  // the microseconds in the column's last decimal place
  std::string pattern_;
  std::optional<int> first_year_;
  std::vector<Spelling> own_;
  std::span<const Spelling> spellings_;
  size_t current_ = 0;

  const Spelling* kernel_spelling_ = nullptr;
  std::optional<DateKernel> kernel_;
  Values fields_;
  std::vector<uint32_t> deferred_rows_;
  Values deferred_;
};

// Leaves a format that only to_timestamp knows to the server.
class ServerDatetime final : public Adapter {
 public:
  ServerDatetime(DecoderPtr inner, TypeKind kind, std::string_view pattern)
      : Adapter(std::move(inner)),
        kind_(kind),
        has_full_year_(DateFormat::has_keyword(pattern, "YYYY")) {}

  void decode(const Cells& cells, Values& out) override {
    check_each(cells, out, [&](size_t row) {
      if (is_absent(out.text(row), kind_)) return Status::Null;
      // The server would read 01-JAN-24 as a day in the first century.
      return has_full_year_ && !has_four_digits(out.text(row)) ? Status::BadDate : Status::Ok;
    });
  }

  Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::BadDate) return Adapter::explain(bytes, fault);
    return {ErrorKind::InvalidDate, concat("invalid ", datetime_name(kind_)),
            concat(quote(input_for(bytes).text(0)), " has no year of four digits."),
            "If its years have two, write YY in the column's option format."};
  }

  bool needs_server() const override { return true; }

 private:
  TypeKind kind_;
  bool has_full_year_;
};

// Without a format, a number is padded only where its picture leaves no doubt: 240229 is not a
// date in the year 24, and 1345 is not a time soon after midnight.
size_t standard_width(const Field& field, TypeKind kind) {
  constexpr int kTimeDigits = 6;
  const bool is_whole_time = field.digits == kTimeDigits || field.digits == kTimeDigits + 1;
  return kind == TypeKind::Time && is_whole_time ? kTimeDigits : 1;
}

// The most digits that a numeric field's values have.
size_t digits_of(const Field& field) {
  const size_t zeros = std::max(-field.scale, 0);
  if (!field.full_range) return field.digits + zeros;
  return static_cast<size_t>(8 * field.size * std::log10(2)) + 1 + zeros;
}

void check_format(const std::optional<DateFormat>& format, const Field& field, TypeKind kind,
                  const std::string& pattern, bool is_number) {
  const auto unsuitable = [&](std::string detail) {
    return Error(ErrorKind::OptionValue,
                 concat("format ", quote(pattern), " does not suit the column"))
        .with_detail(std::move(detail));
  };
  if (format && !format->has(kind == TypeKind::Time ? &DateParts::hour : &DateParts::year)) {
    throw unsuitable(concat("A ", datetime_name(kind), " needs ",
                            kind == TypeKind::Time ? "an hour." : "a year."));
  }
  const auto has_any = [&](auto... names) {
    return (DateFormat::has_keyword(pattern, names) || ...);
  };
  if (has_any("HH", "HH12") && !has_any("AM", "PM", "A.M.", "P.M.")) {
    throw unsuitable("Without AM or PM, an hour of the 12-hour clock has two meanings.")
        .with_hint("Write HH24 for the hour.");
  }
  if (kind == TypeKind::Time && has_any("MM", "DD") && !has_any("YY", "YYYY")) {
    throw unsuitable("A time has neither a month nor a day.").with_hint("Write MI for the minute.");
  }
  if (!format && to_upper(pattern).starts_with("CYY")) {
    throw unsuitable("A century digit goes only with years, months, days and the 24-hour clock.");
  }
  if (is_number && DateFormat::digits_in(pattern) > digits_of(field)) {
    throw unsuitable(concat("The format has ", count_of(DateFormat::digits_in(pattern), "digit"),
                            ", and the field has ", digits_of(field), "."))
        .with_hint("For years of two digits, write YY and set the option first_year.");
  }
  const int places = format ? format->decimal_places() : 0;
  const bool has_all_digits = static_cast<int>(DateFormat::digits_in(pattern)) == field.digits;
  if (is_number && field.scale > 0 && field.scale != places && !has_all_digits) {
    throw Error(ErrorKind::TypeMismatch,
                concat("a number with decimal places is not a ", datetime_name(kind)))
        .with_hint(
            "Give the column a format that accounts for every digit, such as 'HH24MISSFF2'.");
  }
}

}  // namespace

DecoderPtr to_datetime(DecoderPtr inner, const Field& field, const ColumnType& type,
                       const ValueOptions& options, Kernels kernels) {
  const bool is_number = inner->form() != Form::Text;
  const std::string pattern = options.date_format.value_or("");
  std::optional<DateFormat> format;
  if (options.date_format) {
    format = DateFormat::compile(pattern, is_number ? Punctuation::Dropped : Punctuation::Any);
  }
  check_format(format, field, type.kind, pattern, is_number);
  const DatetimeDecoder::Unprinted unprinted{
      kernels == Kernels::Vector ? inner.get() : nullptr,
      options.date_format ? DateFormat::digits_in(pattern) : standard_width(field, type.kind)};
  if (is_number) inner = print_digits(std::move(inner), unprinted.least_digits);
  if (options.date_format && !format) {
    return std::make_unique<ServerDatetime>(std::move(inner), type.kind, pattern);
  }
  return std::make_unique<DatetimeDecoder>(std::move(inner), unprinted, type, pattern, format,
                                           options.first_year);
}

}  // namespace cobol_fdw::decode
