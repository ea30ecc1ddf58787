// Makes a field's bytes from a column's value, a literal, or the field's initial value.

#include "cobol_fdw/encode/encoder.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/adapters.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/representation.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::encode {
namespace {

namespace chrono = std::chrono;
using copybook::Literal;
using decode::DateFormat;
using decode::Status;
using decode::Values;
using layout::Field;
using layout::FieldKind;
using layout::Item;
using layout::TypeKind;

// The fullest ISO or Db2 spelling that a field has room for.
std::string standard_pattern(const Field& field, TypeKind kind) {
  if (field.is_number()) {
    const bool has_time = kind == TypeKind::Timestamp && field.digits >= 14;
    return kind == TypeKind::Time ? "HH24MISS" : has_time ? "YYYYMMDDHH24MISS" : "YYYYMMDD";
  }
  const uint32_t width = field.size / layout::character_size(field);
  const auto with_fraction = [&](std::string_view pattern, uint32_t used) {
    return width <= used + 1
               ? std::string(pattern)
               : concat(pattern, ".FF", std::min<uint32_t>(width - used - 1, decode::kMaxPlaces));
  };
  if (kind == TypeKind::Time) {
    return width >= 8 ? with_fraction("HH24:MI:SS", 8) : width >= 6 ? "HH24MISS" : "HH24:MI";
  }
  if (kind == TypeKind::Timestamp && width >= 19) return with_fraction("YYYY-MM-DD-HH24.MI.SS", 19);
  if (kind == TypeKind::Timestamp && width >= 14) return "YYYYMMDDHH24MISS";
  return width >= 10 ? "YYYY-MM-DD" : "YYYYMMDD";
}

std::optional<decode::DateParts> parts_of(int64_t value, TypeKind kind) {
  constexpr int64_t kMostDays = 3'000'000;  // beyond the years 1 to 9999, either way
  int64_t days = kind == TypeKind::Date ? value : kind == TypeKind::Time ? 0 : value / decode::kDay;
  int64_t time = kind == TypeKind::Date ? 0 : value - days * decode::kDay;
  if (time < 0) {
    time += decode::kDay;
    --days;
  }
  if (std::abs(days) > kMostDays) return std::nullopt;

  const chrono::sys_days day = decode::kEpoch + chrono::days(days);
  const chrono::year_month_day date(day);
  const auto seconds = static_cast<int>(time / 1'000'000);
  if (date.year() < chrono::year(1)) return std::nullopt;
  return decode::DateParts{
      .year = static_cast<int>(date.year()),
      .month = static_cast<int>(static_cast<unsigned>(date.month())),
      .day = static_cast<int>(static_cast<unsigned>(date.day())),
      .day_of_year = static_cast<int>((day - chrono::sys_days(date.year() / 1 / 1)).count()) + 1,
      .hour = seconds / 3600,
      .minute = seconds / 60 % 60,
      .second = seconds % 60,
      .microsecond = static_cast<int>(time % 1'000'000)};
}

Literal repeated(Literal::Kind kind, std::string text) {
  return {kind, std::move(text), {}, true};
}

std::string description_of(const Item& item, const Field& field) {
  const std::string_view usage = layout::usage_name(item);
  const bool is_as_written = field.kind == item.field.kind && field.digits == item.field.digits &&
                             field.scale == item.field.scale;
  std::string text = concat("Field ", quote(item.name()));
  if (item.entry->picture && is_as_written) text += concat(" PIC ", item.entry->picture->text);
  if (!usage.empty() && usage != "DISPLAY" && is_as_written) text += concat(' ', usage);
  return text;
}

}  // namespace

std::optional<Filling> bytes_of(const Literal& literal, const Field& field,
                                const ValueOptions& options, const Conventions& conventions) {
  Filling bytes(field.size);
  if (literal.kind == Literal::Kind::Number && field.is_number()) {
    const Status status =
        make_field_writer(field, options, conventions)->put_decimal(literal.number, bytes);
    return status == Status::Ok ? std::optional(std::move(bytes)) : std::nullopt;
  }

  // Any other literal is characters, whatever the field holds, and JUSTIFIED does not move it.
  Field characters = field;
  characters.kind = field.is_text()  ? field.kind
                    : field.national ? FieldKind::National
                                     : FieldKind::Text;
  characters.justified = characters.needs_nsymbol = false;
  const FieldWriterPtr writer = literal.kind == Literal::Kind::Bytes
                                    ? make_verbatim_writer(false)
                                    : make_field_writer(characters, options, conventions);
  Filling once(std::max<size_t>(writer->size_of(literal.text), literal.repeated ? 1 : 0));
  if (writer->put_text(literal.text, once) != Status::Ok) return std::nullopt;
  if (once.size() > bytes.size() && !literal.repeated) return std::nullopt;

  fill(bytes, decode::encoded_space(characters, options.encoding.value()));
  for (size_t at = 0; at < bytes.size() && (at == 0 || literal.repeated);
       at += std::max<size_t>(once.size(), 1)) {
    conventions.copy(Bytes(once).first(std::min(once.size(), bytes.size() - at)), &bytes[at]);
  }
  return bytes;
}

decode::Explanation explain_fault(Status fault, const Item& item, const Field& field,
                                  const std::string& encoding) {
  const std::string name = description_of(item, field);
  switch (fault) {
    case Status::OutOfRange: {
      const bool is_held_to_picture = field.kind == FieldKind::Binary && !field.full_range;
      return {ErrorKind::OutOfRange, "value out of range", concat(name, " cannot hold it."),
              is_held_to_picture
                  ? "If binary fields may use all their bits, set the option trunc to 'bin'."
                  : ""};
    }
    case Status::Inexact:
      return {ErrorKind::OutOfRange, "value too precise",
              concat(name, " could only hold it rounded."), "Round it in the query."};
    case Status::TooLong:
      return {ErrorKind::TextTooLong, "value too long",
              concat(name, " has ", count_of(field.size, "byte"), "."), ""};
    case Status::CutShort:
      return {ErrorKind::InvalidValue, "value too short",
              concat(name, " has ", count_of(field.size, "byte"), ", and bytes are not padded."),
              ""};
    case Status::Unmapped:
      return {ErrorKind::Untranslatable, "untranslatable character",
              concat(name, " is in encoding ", quote(decode::CodePage::of(field, encoding).name),
                     ", which lacks one of its characters."),
              ""};
    case Status::BadDate:
      return {ErrorKind::InvalidDate, "date or time out of range",
              concat(name, " cannot hold it in its format."), ""};
    case FieldWriter::kUnknownSign:
      return {ErrorKind::OptionValue, "cannot tell how to write the sign",
              concat(name, " is signed, and files in ASCII have several ways to show that."),
              "Set the option dialect to 'gnucobol' or 'microfocus' for the signs 0-9 and p-y, or "
              "zoned_signs to 'cp037' for {A-I and }J-R."};
    default:
      return {ErrorKind::InvalidValue, "invalid value", concat(name, " cannot hold it."), ""};
  }
}

Encoder::Encoder(const table::Column& column, const Conventions& conventions, Speller& speller)
    : column_(column), conventions_(conventions), speller_(speller) {
  const Item& item = *column.origin.address.item;
  const ValueOptions& options = column.options.values;
  const TypeKind kind = column.type.kind;
  if (column.is_json) return;
  if (item.role == layout::Role::Condition) {
    method_ = Method::Condition;
    when_true_ = bytes_of(item.entry->values.front().low, item.field, options, conventions);
    return;
  }

  Field field = column.field;
  // Db2's lengths are halfwords, whose pictures have only four digits.
  const std::vector<Item*>& siblings = item.parent->children;
  if (siblings.size() == 2 && siblings.back()->length_prefix == &item &&
      field.kind == FieldKind::Binary)
    field.full_range = true;
  const bool is_verbatim = decode::is_verbatim(column.type, options);
  writer_ = is_verbatim ? make_verbatim_writer(options.as_hex)
                        : make_field_writer(field, options, conventions);

  if (speller.needs_spelling(column)) {
    method_ = Method::Spelt;
  } else if (decode::is_datetime(kind)) {
    method_ = Method::Datetime;
    using Punctuation = DateFormat::Punctuation;
    format_ = DateFormat::compile(
        decode::date_format_of(field, column.type, options).value_or(standard_pattern(field, kind)),
        field.is_number() && !is_verbatim ? Punctuation::Dropped : Punctuation::Exact);
  } else if (kind == TypeKind::Real || kind == TypeKind::Double) {
    method_ = Method::Float;
  } else {
    method_ = kind <= TypeKind::Numeric ? Method::Decimal : Method::Text;
  }
}

std::optional<std::string_view> Encoder::text_of(const Values& values, size_t index) {
  if (method_ == Method::Text) return values.text(index);
  if (method_ == Method::Spelt) return text_ = speller_.spell(column_, values, index);
  const std::optional<decode::DateParts> parts =
      parts_of(values.integers[index], column_.type.kind);
  constexpr size_t kLongestDatetime = 64;
  text_.resize(kLongestDatetime);
  const char* const end = parts && format_ ? format_->spell(*parts, text_) : nullptr;
  if (end == nullptr) return std::nullopt;
  return std::string_view(text_.data(), end);
}

void Encoder::put_all(const Values& values, const Spots& spots) {
  if (method_ == Method::Decimal || method_ == Method::Text) return writer_->put_all(values, spots);
  spots.put_each(values, [&](size_t index, Room room) { put(values, index, room); });
}

Status Encoder::put(const Values& values, size_t index, Room room) {
  if (method_ == Method::Decimal) return writer_->put_decimal(values.decimal(index), room);
  if (method_ == Method::None) return Status::Ok;
  if (method_ == Method::Float) {
    return writer_->put_float(values.floats[index], column_.type.kind == TypeKind::Real, room);
  }
  if (method_ == Method::Condition) {
    if (values.integers[index] != 0 && when_true_ && when_true_->size() == room.size())
      conventions_.copy(*when_true_, room.data());
    return Status::Ok;
  }

  const std::optional<std::string_view> text = text_of(values, index);
  if (!text) return Status::BadDate;
  if (!decode::is_datetime(column_.type.kind) || !column_.field.is_decimal() ||
      column_.options.values.as_hex) {
    return writer_->put_text(*text, room);
  }
  // A date's digits fill a number whatever its decimal point.
  Decimal digits{0, std::max(column_.field.scale, 0)};
  for (const char c : *text) {
    if (digits.unscaled >= kPowersOfTen[kMaxDigits - 1]) return Status::OutOfRange;
    if (is_digit(c)) digits.unscaled = digits.unscaled * 10 + (c - '0');
  }
  return writer_->put_decimal(digits, room);
}

size_t Encoder::size_of(const Values& values, size_t index) {
  if (method_ != Method::Text && method_ != Method::Spelt && method_ != Method::Datetime) return 0;
  return writer_->size_of(text_of(values, index).value_or(""));
}

const std::optional<Filling>& Encoder::null_filling() {
  if (!null_filling_) null_filling_ = find_null_filling();
  return *null_filling_;
}

// The decoder alone knows what it takes for NULL, so it is shown each filling in turn.
std::optional<Filling> Encoder::find_null_filling() {
  if (writer_ == nullptr) return std::nullopt;
  const ValueOptions& options = column_.options.values;
  const Literal spaces = repeated(Literal::Kind::Text, " ");
  const Literal low_values = repeated(Literal::Kind::Bytes, std::string(1, '\0'));
  const Literal high_values = repeated(Literal::Kind::Bytes, "\xFF");

  std::vector<Literal> candidates;
  if (const auto first = options.null_if.value_or(NullIf{}).first) {
    candidates.push_back(first == &NullIf::spaces       ? spaces
                         : first == &NullIf::low_values ? low_values
                                                        : high_values);
  }
  if (decode::is_datetime(column_.type.kind))
    candidates.push_back(repeated(Literal::Kind::Number, "0"));
  if (column_.field.is_text()) candidates.push_back(low_values);
  candidates.insert(candidates.end(), {spaces, low_values, high_values});

  const auto decoder =
      decode::make_decoder(column_.field, column_.type, options, decode::Kernels::Scalar);
  Values read;
  for (const Literal& candidate : candidates) {
    std::optional<Filling> bytes = bytes_of(candidate, column_.field, options, conventions_);
    if (!bytes) continue;
    decoder->decode(decode::LoneCell(*bytes).cells(), read);
    if (read.status[0] == Status::Null) return bytes;
  }
  return std::nullopt;
}

const Initializer::Initial& Initializer::of(const Item& item) {
  if (const auto found = known_.find(&item); found != known_.end()) return found->second;
  return known_.emplace(&item, make(item)).first->second;
}

Initializer::Initial Initializer::make(const Item& item) {
  const Field& field = item.field;
  if (item.role == layout::Role::NullIndicator) return {Filling(field.size), {}};
  if (item.entry->has_value_clause) return from_value_clause(item);
  for (const Item* group = item.parent; group != nullptr; group = group->parent) {
    if (!group->entry->has_value_clause || item.offset < group->offset) continue;
    const Initial& whole = of(*group);
    Initial part{Filling(field.size), whole.failure};
    const Bytes rest =
        Bytes(whole.bytes)
            .subspan(std::min<size_t>(item.offset - group->offset, whole.bytes.size()));
    conventions_.copy(rest.first(std::min<size_t>(field.size, rest.size())), part.bytes.data());
    return part;
  }

  if (field.kind == FieldKind::Raw) return {Filling(field.size), {}};
  const ValueOptions& options = table_.value_options();
  if (field.is_text()) {
    // Moving spaces to edited text leaves its zeros and slashes.
    Literal blank{.text = item.entry->picture ? item.entry->picture->symbols : "", .number = {}};
    std::ranges::replace_if(
        blank.text, [](char c) { return c != '0' && c != '/'; }, ' ');
    if (blank.text.empty()) return {spaces(item), {}};
    return {bytes_of(blank, field, options, conventions_).value_or(spaces(item)), {}};
  }
  Filling zero(field.size);
  const Status status = make_field_writer(field, options, conventions_)->put_decimal({}, zero);
  if (status == Status::Ok) return {std::move(zero), {}};
  return {spaces(item), explain_fault(status, item, field, options.encoding.value())};
}

Initializer::Initial Initializer::from_value_clause(const Item& item) const {
  const ValueOptions& options = table_.value_options();
  const Literal* literal = item.entry->initial_value.get();
  if (literal != nullptr) {
    if (auto bytes = bytes_of(*literal, item.field, options, conventions_))
      return {std::move(*bytes), {}};
    if (literal->kind == Literal::Kind::Number && item.field.is_number()) {
      Filling scratch(item.field.size);
      const Status fault = make_field_writer(item.field, options, conventions_)
                               ->put_decimal(literal->number, scratch);
      if (fault == FieldWriter::kUnknownSign)
        return {spaces(item), explain_fault(fault, item, item.field, options.encoding.value())};
    }
  }
  return {spaces(item),
          decode::Explanation{
              ErrorKind::Copybook, "VALUE clause that cannot be written",
              concat(description_of(item, item.field),
                     literal != nullptr ? " cannot hold its VALUE."
                                        : " has a VALUE that cannot be understood."),
              "Give the field a column and a value, or check the option copybook_encoding."}};
}

Filling Initializer::spaces(const Item& item) const {
  Filling bytes(item.field.size);
  fill(bytes, decode::encoded_space(item.field, table_.value_options().encoding.value()));
  return bytes;
}

}  // namespace cobol_fdw::encode
