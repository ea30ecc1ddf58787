#include "cobol_fdw/probe/profile.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/probe/date_guesses.hpp"
#include "cobol_fdw/scan/row_producer.hpp"

namespace cobol_fdw::probe {
namespace {

using decode::Status;
using decode::Values;
using layout::FieldKind;
using layout::TypeKind;
using table::Column;

bool is_filled_with(std::string_view bytes, std::string_view pattern) {
  return bytes.starts_with(pattern) &&
         bytes.substr(pattern.size()) == bytes.substr(0, bytes.size() - pattern.size());
}

// Whether a column gives the value of one field, and not its bytes or some other fact.
bool decodes_field(const Column& column) {
  return !column.is_metadata() && column.origin.address.item->role == layout::Role::Elementary &&
         column.type.kind != TypeKind::Bytea && !column.options.values.as_hex;
}

// Whether a column's digits could be kept as they are stored, with their leading zeros.
bool may_be_identifier(const Column& column) {
  const layout::Field& field = column.field;
  if (!decodes_field(column) || column.type.kind > TypeKind::Numeric) return false;
  const layout::Item& item = *column.origin.address.item;
  const NameHints name(item.name());
  return field.kind == FieldKind::Zoned && !field.is_signed && !field.national &&
         field.scale == 0 && field.digits > 1 && item.counted_items.empty() && !name.is_date &&
         !name.is_time && !name.is_quantity;
}

// Gathers what the values of one column show.
class ColumnStudy {
 public:
  ColumnStudy(scan::ScanContext& context, const Column& column)
      : context_(context),
        column_(column),
        reader_(context, column),
        dates_(context, column),
        may_be_identifier_(may_be_identifier(column)),
        is_binary_(decodes_field(column) && column.field.kind == FieldKind::Binary &&
                   !column.field.full_range && column.field.size > 1),
        is_text_(decodes_field(column) && column.field.is_text() &&
                 column.type.kind == TypeKind::Text) {}

  Values& read(const scan::Rows& rows) {
    reader_.read(rows);
    Values& values = reader_.values();
    count(rows, values);
    if (may_be_identifier_ || is_binary_) note_largest(values);
    if (is_text_ && !has_text_) note_text(values);
    blanks_.clear();
    if (needs_bytes(values)) examine_bytes(rows, values);
    dates_.test(rows, values, blanks_);
    return values;
  }

  ColumnProfile finish() {
    Proposal& proposal = profile_.proposal;
    if (!dates_.propose(proposal) && is_identifier()) {
      proposal.type = "text";
      proposal.settings.push_back({"picture", concat("X(", column_.field.digits, ")")});
      // A blank number is NULL by itself, whereas a blank text is not.
      if (profile_.nulls > 0) fills_.spaces = fills_.high_values = true;
    }
    if (is_text_ && has_empty_text_ && !has_text_ && !column_.origin.address.item->is_filler()) {
      fills_.spaces = true;
    }
    if (fills_ != NullIf() && !column_.not_null) {
      proposal.settings.push_back({"null_if", all_fills()});
    }
    return profile_;
  }

 private:
  void count(const scan::Rows& rows, const Values& values) {
    const std::span status(values.status.data(), values.all_ok ? 0 : values.count);
    profile_.nulls += std::ranges::count(status, Status::Null);
    for (const scan::Fault& fault : reader_.faults()) {
      ++(fault.is_excused ? profile_.nulls : profile_.bad_values);
    }
    for (size_t row = 0; column_.is_array && row < rows.size(); ++row) {
      profile_.nulls += reader_.array()->status(row) == Status::Null;
    }
    // The fields of a record that is bad as a whole have been read as NULL.
    scan::RecordBatch& batch = context_.batch;
    if (column_.is_metadata() || !batch.has_bad_records()) return;
    for (size_t row = 0; row < rows.size(); ++row) {
      if (!batch.is_bad_record(rows.records[row]) || !reader_.is_null(row)) continue;
      if (!reader_.faults_of(row).empty()) continue;
      --profile_.nulls;
      ++profile_.bad_values;
    }
  }

  void note_largest(const Values& values) {
    batch_largest_ = 0;
    if (values.form == decode::Form::Integer && column_.type.kind <= TypeKind::Numeric) {
      int64_t largest = 0;
      for (size_t row = 0; row < values.count; ++row) {
        largest = std::max(largest, values.integers[row]);
      }
      batch_largest_ = largest;
    }
    for (size_t row = 0; values.form == decode::Form::Wide && row < values.count; ++row) {
      batch_largest_ = std::max(batch_largest_, values.wides[row]);
    }
    largest_ = std::max(largest_, batch_largest_);
  }

  void note_text(const Values& values) {
    for (size_t row = 0; row < values.count; ++row) {
      if (values.status[row] != Status::Ok) continue;
      (strip(values.text(row)).empty() ? has_empty_text_ : has_text_) = true;
    }
  }

  bool is_oversize(Int128 number) const { return number >= kPowersOfTen[column_.field.digits]; }

  // Most batches have no value whose bytes could tell more than the value does.
  bool needs_bytes(const Values& values) const {
    return (decodes_field(column_) && !reader_.faults().empty()) ||
           (is_text_ && !values.all_ascii) || (is_binary_ && is_oversize(batch_largest_)) ||
           may_be_identifier_;
  }

  void examine_bytes(const scan::Rows& rows, const Values& values) {
    if (!bytes_reader_) {
      bytes_column_ = column_;
      bytes_column_.type = {TypeKind::Bytea};
      bytes_column_.options.values.date_format.reset();
      bytes_reader_.emplace(context_, bytes_column_);
      space_ = decode::encoded_space(column_.field, column_.options.values.encoding.value());
    }
    bytes_reader_->read(rows);
    const Values& stored = bytes_reader_->values();
    blanks_.assign(values.count, 0);
    for (const scan::Fault& fault : reader_.faults()) {
      if (fault.is_excused || fault.value == scan::Fault::kWholeArray) continue;
      // Other faults, such as that of a bad counter, are not the work of the field's own bytes.
      const Status status = values.status[fault.value];
      if (status <= Status::BadDate || status >= Status::Untranslatable) {
        may_be_identifier_ &= note_fill(stored.text(fault.value));
      }
    }
    for (size_t row = 0; row < values.count; ++row) {
      const std::string_view bytes = stored.text(row);
      if (values.status[row] != Status::Ok || bytes.empty()) continue;
      if (is_text_
              ? bytes.front() == '\xFF'
              : is_binary_ && batch_largest_ > 0 && is_oversize(values.decimal(row).unscaled)) {
        blanks_[row] = note_fill(bytes);
      }
      if (may_be_identifier_) note_digits(bytes);
    }
  }

  // As text, a number with a sign or with leading spaces would no longer equal the same number
  // without.
  void note_digits(std::string_view bytes) {
    const uint8_t zero = space_ == " " ? '0' : 0xF0;
    uint8_t other_zones = 0;
    for (const uint8_t byte : as_bytes(bytes)) other_zones |= (byte ^ zero) & 0xF0;
    may_be_identifier_ = other_zones == 0;
    has_leading_zero_ = has_leading_zero_ || as_bytes(bytes).front() == zero;
  }

  // Returns whether the bytes are a blank filling.
  bool note_fill(std::string_view bytes) {
    if (is_filled_with(bytes, space_)) return fills_.spaces = true;
    if (is_filled_with(bytes, {"\0", 1})) return fills_.low_values = true;
    if (is_filled_with(bytes, "\xFF")) return fills_.high_values = true;
    return false;
  }

  // A column's null_if takes the place of the table's, which binary and float fields ignore.
  std::string all_fills() const {
    NullIf old = column_.options.values.null_if.value_or(NullIf());
    const FieldKind kind = column_.field.kind;
    if (!old.set_on_column && (kind == FieldKind::Binary || kind == FieldKind::Float)) old = {};
    std::vector<std::string> names;
    if (fills_.spaces || old.spaces) names.emplace_back("spaces");
    if (fills_.low_values || old.low_values) names.emplace_back("low_values");
    if (fills_.high_values || old.high_values) names.emplace_back("high_values");
    return join(names, ",");
  }

  // Leading zeros alone prove nothing, since quantities have them too. An identifier also has a
  // telling name, or values that nearly fill its field.
  bool is_identifier() const {
    constexpr int kFewestDigitsWithoutName = 5;
    if (!may_be_identifier_ || !has_leading_zero_ || largest_ == 0) return false;
    const NameHints name(column_.origin.address.item->name());
    const int digits = column_.field.digits;
    return name.is_identifier ||
           (digits >= kFewestDigitsWithoutName && largest_ >= kPowersOfTen[digits - 2]);
  }

  scan::ScanContext& context_;
  const Column& column_;
  scan::ColumnReader reader_;
  DateGuesses dates_;
  ColumnProfile profile_;

  bool may_be_identifier_;
  bool is_binary_;  // and limited by its picture
  bool is_text_;
  Int128 largest_ = 0;
  Int128 batch_largest_ = 0;
  bool has_leading_zero_ = false;
  bool has_text_ = false;
  bool has_empty_text_ = false;

  Column bytes_column_;
  std::optional<scan::ColumnReader> bytes_reader_;
  std::string space_;
  NullIf fills_;                 // that now give a bad or senseless value
  std::vector<uint8_t> blanks_;  // by value of the last batch: it is a filling; may be empty
};

}  // namespace

TableProfile profile_table(const table::Table& table, scan::Host& host, decode::Kernels kernels,
                           scan::OpenInput opened, const ValuesListener& listener) {
  std::vector<size_t> columns(table.columns().size());
  std::iota(columns.begin(), columns.end(), 0);
  scan::ScanContext context(table, host, kernels);
  scan::ScanCounters counters;
  scan::RowProducer producer(context, counters, scan::rows_per_batch(table, columns));
  std::deque<ColumnStudy> studies;
  for (const Column& column : table.columns()) studies.emplace_back(context, column);

  TableProfile profile;
  producer.open(std::move(opened));
  while (const std::optional<scan::Rows> rows = producer.next()) {
    if (rows->empty()) continue;
    profile.rows += rows->size();
    for (const Column& column : table.columns())
      listener(column, studies[column.index].read(*rows));
  }
  for (ColumnStudy& study : studies) profile.columns.push_back(study.finish());
  return profile;
}

}  // namespace cobol_fdw::probe
