#include "cobol_fdw/scan/errors/control_totals.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/storage/local_files.hpp"
#include "cobol_fdw/table/control.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;

// Finds the records of a batch that hold an item.
class Holders {
 public:
  Holders(RecordBatch& batch, const layout::Address& address)
      : batch_(batch),
        guard_(batch,
               ruled_views_around(batch.table().shape(), *address.item, address.bound_levels()),
               address) {}

  Mask find() {
    if (!guard_.is_always_in_use()) return guard_.in_use(batch_.rows());
    all_.assign(batch_.size(), 1);
    return all_;
  }

 private:
  RecordBatch& batch_;
  RedefinesGuard guard_;
  std::vector<uint8_t> all_;
};

// Whether the rules let one record hold both items.
bool may_share_record(const table::Shape& shape, const layout::Item& a, const layout::Item& b) {
  for (const layout::Item* one : ruled_views_around(shape, a, 0)) {
    for (const layout::Item* other : ruled_views_around(shape, b, 0)) {
      if (one != other && one->storage == other->storage) return false;
    }
  }
  return true;
}

// A field that holds a total, or is added to one.
struct Number {
  Number(RecordBatch& batch, Host& host, table::Column field_column)
      : column(std::move(field_column)),
        reader(batch, host, column),
        scale(column_decoder(column, host, batch.kernels())->scale()) {
    if (column.field.is_decimal()) return;
    throw table::unsuitable("control", *column.origin.address.item, "is not an exact number");
  }

  table::Column column;
  ColumnReader reader;
  int scale;
};

}  // namespace

class ControlTotals::Total {
 public:
  Total(RecordBatch& batch, Host& host, const table::ControlTotal& total,
        const table::FieldColumns& fields)
      : batch_(batch),
        total_(total),
        name_(batch.table().layout().spelling_of(*total.promise.item) +
              layout::subscript_suffix(total.promise.fixed)),
        trailers_(batch, total.promise),
        promise_(batch, host, fields.reading(total.promise)) {
    for (const layout::Address& term : total.terms) {
      holders_.emplace_back(batch, term);
      if (total.is_count) continue;
      scale_ = std::max(scale_, addends_.emplace_back(batch, host, fields.reading(term)).scale);
    }
  }

  void add_batch(std::vector<Breach>& breaches) {
    covered_.assign(batch_.size(), 0);
    for (Holders& holders : holders_) {
      std::ranges::transform(covered_, holders.find(), covered_.begin(), std::bit_or());
    }
    for (Addend& addend : addends_) {
      addend.reader.read(batch_.rows());
      addend.next_value = 0;
    }

    const Mask is_trailer = trailers_.find();
    size_t first = 0;
    for (auto found = is_trailer.begin();
         (found = std::find(found, is_trailer.end(), 1)) != is_trailer.end(); ++found) {
      const size_t trailer = found - is_trailer.begin();
      if (first == 0) promise_.reader.read(batch_.rows());
      add_records(first, trailer + 1);
      if (std::string reason = compare_with(trailer); !reason.empty()) {
        breaches.push_back(breach_at(trailer, std::move(reason)));
      }
      running_ = {};
      first = trailer + 1;
    }
    add_records(first, batch_.size());
    has_trailer = has_trailer || first > 0;
  }

  // A file of no batches has no batch trailer. The file's own trailer then stands in for it, by
  // covering the batches' records or their trailers.
  bool stands_in_for(const Total& other) const {
    const auto covers = [&](const layout::Address& address) {
      return std::ranges::any_of(total_.terms, [&](const layout::Address& term) {
        return may_share_record(batch_.table().shape(), *term.item, *address.item);
      });
    };
    return has_trailer &&
           (covers(other.total_.promise) || std::ranges::any_of(other.total_.terms, covers));
  }

  std::optional<Breach> end_file(const std::string& file, bool has_stand_in) {
    const uint64_t records = std::exchange(running_, {}).records;
    const bool has_any = has_trailer || has_stand_in;
    if (has_any && records == 0) return std::nullopt;
    const std::string reason = has_any ? concat("No trailer follows the last ",
                                                count_of(records, "record"), " that it covers.")
                                       : "The file has no trailer for it.";
    constexpr std::string_view kProblem = "control total is missing";
    Error error = Error(ErrorKind::InvalidValue, concat(kProblem, " for field ", quote(name_)))
                      .with_evidence(reason)
                      .with_hint("The file may have been cut short.");
    error.context = concat("end of ", file.empty() ? "the input" : concat("file ", quote(file)));
    return Breach{{file, name_, concat(kProblem, ": ", reason)}, std::move(error)};
  }

  bool has_trailer = false;  // in the current file

 private:
  struct Addend : Number {
    using Number::Number;
    size_t next_value = 0;
  };

  // What the records since the last trailer come to.
  struct Running {
    uint64_t records = 0;
    Int128 sum = 0;
    bool has_overflowed = false;
    std::optional<uint64_t> bad_record;  // the number of the first whose value cannot be added
  };

  void add_records(size_t first, size_t end) {
    running_.records += std::count(covered_.data() + first, covered_.data() + end, 1);
    if (addends_.empty()) return;
    for (size_t record = first; batch_.has_bad_records() && record < end; ++record) {
      if (covered_[record] != 0 && batch_.is_bad_record(record)) note_bad(record);
    }
    for (Addend& addend : addends_) add_values(addend, first, end);
  }

  void add_values(Addend& addend, size_t first, size_t end) {
    const ColumnReader& reader = addend.reader;
    const auto fault = std::ranges::lower_bound(reader.faults(), first, {}, &Fault::row);
    if (fault != reader.faults().end() && fault->row < end) note_bad(fault->row);

    size_t count = end - first;
    if (const Expansion* array = reader.array()) {
      count = 0;
      for (size_t record = first; record < end; ++record) count += array->element_count(record);
    }
    // A value that is NULL or bad is zero.
    const decode::Values& values = reader.values();
    Int128 sum = 0;
    bool overflows = false;
    for (; count > 0; --count) {
      overflows |= __builtin_add_overflow(sum, values.decimal(addend.next_value++).unscaled, &sum);
    }
    running_.has_overflowed |=
        overflows || __builtin_mul_overflow(sum, kPowersOfTen[scale_ - addend.scale], &sum) ||
        __builtin_add_overflow(running_.sum, sum, &running_.sum);
  }

  void note_bad(size_t record) {
    const uint64_t number = batch_.record_number(record).value();
    running_.bad_record = std::min(running_.bad_record.value_or(number), number);
  }

  // Says why a trailer's total is broken, or nothing if it holds.
  std::string compare_with(size_t trailer) {
    const decode::Values& promises = promise_.reader.values();
    if (batch_.is_bad_record(trailer)) return "The trailer is a bad record.";
    if (promises.status[trailer] == Status::Null) return "The trailer has no value for it.";
    if (promises.status[trailer] != Status::Ok) return "The trailer has a bad value for it.";
    const Decimal promised = promises.decimal(trailer);
    const auto but = [&](const std::string& finding) {
      return concat("The trailer has ", to_string(promised), ", but ", finding, ".");
    };
    if (running_.bad_record) {
      return but(concat("record ", *running_.bad_record, " has a bad value to add"));
    }
    if (running_.has_overflowed) return but("the sum has too many digits");
    if (addends_.empty()) {
      if (compare(promised, {running_.records}) == 0) return "";
      return but(concat("it follows ", count_of(running_.records, "record")));
    }
    const Decimal sum{running_.sum, scale_};
    return compare(promised, sum) == 0 ? "" : but(concat("the records add up to ", to_string(sum)));
  }

  Breach breach_at(size_t trailer, std::string reason) const {
    const BadValue value = promise_.reader.blame(
        batch_.rows(), trailer,
        {ErrorKind::InvalidValue, "broken control total", std::move(reason), ""});
    Error error = Error(value.why.kind, value.message())
                      .with_evidence(value.why.reason)
                      .with_hint("The function cobol_check lists all that is wrong with a file.");
    error.context = value.context();
    return {Finding::of(value), std::move(error)};
  }

  RecordBatch& batch_;
  table::ControlTotal total_;
  std::string name_;
  Holders trailers_;
  Number promise_;
  std::deque<Holders> holders_;  // by term
  std::deque<Addend> addends_;   // likewise, but none for a COUNT
  int scale_ = 0;                // of the sum
  std::vector<uint8_t> covered_;
  Running running_;
};

ControlTotals::ControlTotals(RecordBatch& batch, Host& host) : batch_(batch) {
  const table::Table& table = batch.table();
  const table::FieldColumns fields(table, table.value_options());
  for (const table::ControlTotal& total :
       table::resolve_control(table.options().control.value(), table.layout(), table.shape())) {
    totals_.push_back(std::make_unique<Total>(batch, host, total, fields));
  }
}

ControlTotals::~ControlTotals() = default;

void ControlTotals::start(const InputOptions& input, const std::vector<storage::Object>& files) {
  for (const size_t index : files_of_slice(input, files)) {
    const std::string& name = files[index].name;
    files_.push_back({index, name});
    if (input.slice.count == 1 || storage::listed_name(input.filename.value_or(""), name)) continue;
    throw Error(ErrorKind::OptionValue, "cannot check control totals in a slice of a file")
        .with_hint("Pass the name of the file too, so that all of it is read.");
  }
}

void ControlTotals::add_batch() {
  while (files_.at(file_).index != batch_.raw().file) end_file();
  std::vector<Breach> found;
  for (const auto& total : totals_) total->add_batch(found);
  std::ranges::stable_sort(
      found, {}, [](const Breach& breach) { return breach.finding.place.value().record_number; });
  std::ranges::move(found, std::back_inserter(breaches));
}

void ControlTotals::finish() {
  while (file_ < files_.size()) end_file();
}

void ControlTotals::end_file() {
  for (const auto& total : totals_) {
    const bool has_stand_in = std::ranges::any_of(
        totals_, [&](const auto& other) { return other->stands_in_for(*total); });
    if (auto breach = total->end_file(files_[file_].name, has_stand_in)) {
      breaches.push_back(std::move(*breach));
    }
  }
  for (const auto& total : totals_) total->has_trailer = false;
  ++file_;
}

}  // namespace cobol_fdw::scan
