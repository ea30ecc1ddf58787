// Columns that hold facts about a record. Each fact is written out as if it were a field, so that
// the decoders fit it to the column's type.

#include "cobol_fdw/scan/fields/metadata_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/scan/errors/auditor.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"
#include "cobol_fdw/scan/fields/presence.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;

// The cells of a batch, which are added row by row.
class CellWriter {
 public:
  void clear() {
    used_ = kBufferMargin;
    offsets_.clear();
    sizes_.clear();
    status_.clear();
    present_.clear();
  }

  void add(std::string_view text) { std::copy(text.begin(), text.end(), add_cell(text.size())); }

  void add(uint64_t number) { store(number, add_cell(sizeof(number))); }

  // Sets the whole batch at once, where every row has a number.
  template <typename NumberOf>
  void set_numbers(size_t count, NumberOf number_of) {
    status_.assign(count, Status::Ok);
    sizes_.assign(count, sizeof(uint64_t));
    offsets_.resize(count);
    reserve(used_ + count * sizeof(uint64_t));
    for (size_t row = 0; row < count; ++row) offsets_[row] = used_ + row * sizeof(uint64_t);
    uint8_t* cells = &bytes_[used_];
    for (size_t row = 0; row < count; ++row) store(number_of(row), cells + row * sizeof(uint64_t));
  }

  void add_null() { status_.push_back(Status::Null); }

  void add_unless_empty(std::string_view text) { text.empty() ? add_null() : add(text); }

  decode::Cells cells() const { return {bytes_.data(), offsets_, sizes_}; }
  std::span<const Status> status() const { return status_; }

  std::span<const uint32_t> present() const { return present_; }

  Bytes bytes_of(size_t row) const {
    const auto cell = std::count(status_.data(), status_.data() + row, Status::Ok);
    return {bytes_.data() + offsets_[cell], sizes_[cell]};
  }

 private:
  // Numbers are big-endian, since a column of bytes or hexadecimal digits should show them so.
  static void store(uint64_t number, uint8_t* cell) {
    if (std::endian::native == std::endian::little) number = __builtin_bswap64(number);
    std::memcpy(cell, &number, sizeof(number));
  }

  void reserve(size_t size) {
    if (bytes_.size() < size + kBufferMargin) bytes_.resize(size + kBufferMargin);
  }

  uint8_t* add_cell(size_t size) {
    offsets_.push_back(used_);
    sizes_.push_back(size);
    present_.push_back(status_.size());
    status_.push_back(Status::Ok);
    used_ += size;
    reserve(used_);
    return &bytes_[offsets_.back()];
  }

  std::vector<uint8_t> bytes_;
  size_t used_ = 0;
  std::vector<uint32_t> offsets_;
  std::vector<uint32_t> sizes_;
  std::vector<Status> status_;
  std::vector<uint32_t> present_;
};

using Facts = std::function<void(const Rows&, CellWriter&)>;

template <typename Fact>
Facts for_each_record(Fact fact) {
  return [fact](const Rows& rows, CellWriter& cells) {
    for (const uint32_t record : rows.records) fact(record, cells);
  };
}

template <typename NumberOf>
Facts number_of_each_record(NumberOf number_of) {
  return [number_of](const Rows& rows, CellWriter& cells) {
    cells.set_numbers(rows.size(), [&](size_t row) { return number_of(rows.records[row]); });
  };
}

// The names of the views that are known to be in use, outermost first.
Facts views_in_use(RecordBatch& batch) {
  // A storage whose views have rules, or else one view that `layout` has chosen.
  struct Known {
    RedefinesGuard around;
    std::optional<StorageChoice> choice;
    const layout::Item* chosen;
  };
  const table::Shape& shape = batch.table().shape();
  auto storages = std::make_shared<std::vector<Known>>();
  for (const layout::Item& item : batch.table().layout().items()) {
    const table::StorageRules* rules = item.storage == &item ? shape.rules_of(item) : nullptr;
    const bool is_chosen = shape.is_chosen(item) && !shape.has_rule(item);
    if (rules == nullptr && !is_chosen) continue;
    const layout::Item* table = item.parent->occurs_item;
    if (table != nullptr && !is_within(*shape.row().item, *table)) continue;
    const auto around = ruled_views_around(shape, *item.parent, levels_above(item));
    if (rules != nullptr) {
      storages->push_back(
          {{batch, around, shape.row()}, StorageChoice(batch, *rules, shape.row()), nullptr});
    }
    if (is_chosen) storages->push_back({{batch, around, shape.row()}, std::nullopt, &item});
  }
  return [storages](const Rows& rows, CellWriter& cells) {
    std::vector<std::string> names(rows.size());
    for (auto& [around, choice, chosen] : *storages) {
      const Mask applies = around.in_use(rows);
      const auto choices = choice ? choice->choose(rows) : std::span<const uint32_t>();
      for (size_t row = 0; row < rows.size(); ++row) {
        const layout::Item* view = choice ? choice->rules().views[choices[row]] : chosen;
        if (view == nullptr || !view->is_written() || (!applies.empty() && applies[row] == 0))
          continue;
        names[row].append(names[row].empty() ? "" : ", ").append(view->name());
      }
    }
    for (const std::string& name : names) cells.add_unless_empty(name);
  };
}

std::string to_json(const BadValue& value, std::string_view record_hash, Host& host) {
  const auto text = [&](std::string_view string) { return host.json_string(string); };
  return concat(R"({"record":)", value.record_number,                                    //
                R"(,"fieldName":)", value.field.empty() ? "null" : text(value.field),    //
                R"(,"position":)", value.position, R"(,"length":)", value.bytes.size(),  //
                R"(,"value":)", text(to_hex(value.bytes)),                               //
                R"(,"message":)", text(value.full_message()),                            //
                R"(,"converter":)", text(value.converter),                               //
                R"(,"exception":)", text(host.condition_name(value.why.kind)),           //
                R"(,"recordHash":)", text(record_hash), "}");
}

Facts bad_values(ScanContext& context) {
  auto auditor = std::make_shared<RowAuditor>(context, Constraints::Ignored,
                                              [](const table::Column&) { return true; });
  return [auditor, &context](const Rows& rows, CellWriter& cells) {
    const Mask is_clean = auditor->audit(rows);
    // A record can be long and have thousands of bad values, so each is hashed only once.
    std::map<std::pair<const uint8_t*, size_t>, std::string> hashes;
    const auto hash_of = [&](Bytes record) -> const std::string& {
      std::string& hash = hashes[{record.data(), record.size()}];
      if (hash.empty()) hash = context.host.sha1(record);
      return hash;
    };
    for (size_t row = 0; row < rows.size(); ++row) {
      if (is_clean[row] != 0) {
        cells.add_null();
        continue;
      }
      std::vector<std::string> objects;
      auditor->list(row, [&](const BadValue& bad) {
        objects.push_back(to_json(bad, hash_of(bad.record), context.host));
      });
      cells.add(concat('[', join(objects, ","), ']'));
    }
  };
}

Facts parent_numbers(ScanContext& context) {
  return for_each_record([&context](uint32_t record, CellWriter& cells) {
    TrackedParent* innermost = context.parents.innermost(record);
    const uint32_t parent =
        innermost != nullptr ? innermost->parent_of(record) : TrackedParent::kNone;
    if (innermost == nullptr || parent == TrackedParent::kNone) return cells.add_null();
    cells.add(innermost->batch().record_number(parent).value());
  });
}

Facts facts_of(ScanContext& context, const table::Origin& origin) {
  if (!origin.metadata) {
    return [level = origin.address.row_levels - 1](const Rows& rows, CellWriter& cells) {
      cells.set_numbers(rows.size(),
                        [&](size_t row) { return rows.subscripts_of(row)[level] + 1; });
    };
  }
  const RecordBatch& batch = context.batch;
  const records::Batch& raw = batch.raw();
  switch (*origin.metadata) {
    case MetadataColumn::RecordNumber:
      return number_of_each_record([&](uint32_t r) { return batch.record_number(r).value(); });
    case MetadataColumn::RecordOffset:
      return number_of_each_record([&](uint32_t r) { return raw.offset(r); });
    case MetadataColumn::RecordLength:
      return number_of_each_record([&](uint32_t r) { return raw.lengths[r]; });
    case MetadataColumn::Record:
      return for_each_record([&](uint32_t r, CellWriter& out) { out.add(as_text(raw.record(r))); });
    case MetadataColumn::RecordSha1:
      return for_each_record(
          [&](uint32_t r, CellWriter& out) { out.add(context.host.sha1(raw.record(r))); });
    case MetadataColumn::Filename:
      return for_each_record(
          [&](uint32_t r, CellWriter& out) { out.add_unless_empty(batch.file(r)); });
    case MetadataColumn::Slice:
      return number_of_each_record(
          [slice = batch.table().options().input.slice.number](uint32_t) { return slice; });
    case MetadataColumn::Layout:
      return views_in_use(context.batch);
    case MetadataColumn::ParentRecordNumber:
      return parent_numbers(context);
    case MetadataColumn::Errors:
    case MetadataColumn::Json:  // which has a reader of its own
      break;
  }
  return bad_values(context);
}

class MetadataReader final : public ValueReader {
 public:
  MetadataReader(ScanContext& context, const table::Column& column)
      : batch_(context.batch),
        column_(column),
        facts_(facts_of(context, column.origin)),
        decoder_(column_decoder(column, context.host, batch_.kernels())) {}

  decode::Values& read(const Rows& rows, Mask /*wanted*/) override {
    rows_ = rows;
    if (!rows.empty() && rows.size() <= constant_rows_) {
      values_.count = rows.size();
      return values_;
    }
    writer_.clear();
    facts_(rows, writer_);
    decode::Cells cells = writer_.cells();
    if (column_.field.is_decimal()) cells.sizes = {};
    decoder_->decode(cells, values_);
    if (cells.offsets.size() < rows.size())
      spreader_.spread(values_, writer_.present(), writer_.status());
    constant_rows_ = column_.is_constant() && values_.all_ok ? rows.size() : 0;
    return values_;
  }

  BadValue describe(size_t row) const override {
    const Bytes bytes = writer_.bytes_of(row);
    BadValue value =
        batch_.bad_record(rows_.records[row], decoder_->explain(bytes, values_.status[row]));
    value.why.problem += concat(" in column ", quote(column_.name));
    // The decoder's own hints are about options for fields.
    const bool is_too_large =
        value.why.kind == ErrorKind::OutOfRange || value.why.kind == ErrorKind::TextTooLong;
    value.why.hint = is_too_large ? "Give the column a wider type." : "";
    value.converter = "source";
    value.bytes = {};
    return value;
  }

 private:
  const RecordBatch& batch_;
  const table::Column& column_;
  Facts facts_;
  std::unique_ptr<decode::Decoder> decoder_;
  Rows rows_;
  CellWriter writer_;
  Spreader spreader_;
  decode::Values values_;
  size_t constant_rows_ = 0;  // how many of the values hold for any batch
};

}  // namespace

std::unique_ptr<ValueReader> make_metadata_reader(ScanContext& context,
                                                  const table::Column& column) {
  return std::make_unique<MetadataReader>(context, column);
}

}  // namespace cobol_fdw::scan
