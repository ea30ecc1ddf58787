#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/scan/errors/bad_value.hpp"
#include "cobol_fdw/scan/rows.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

class OccursCounts;
class InvalidViews;
class LineWidths;
class ParentTracker;
class RecordCheck;
class RuleChooser;

// The records that a scan is working on, and what it finds out about each on demand: its OCCURS
// counts, its views, and whether it is bad. Readers of fields are tied to one RecordBatch, into
// which each records::Batch is loaded in turn. It does not own the bytes.
class RecordBatch {
 public:
  RecordBatch(const table::Table& table, decode::Kernels kernels);
  ~RecordBatch();

  const table::Table& table() const { return table_; }
  decode::Kernels kernels() const { return kernels_; }

  void load(const records::Batch& raw, std::string_view file);

  // Loads one record, which needs kBufferMargin readable bytes around it.
  void load(Bytes record, bool is_first = false, bool is_last = false);

  // Where a copied record came from, which its bytes do not tell.
  struct Provenance {
    std::string_view file;
    records::RecordNumber number;
    bool is_first = false;
    bool is_last = false;
    // Where rules say OF PARENT: the choice for each of Shape::rules().
    std::vector<uint32_t> choices = {};
  };
  void load(const records::Batch& raw, std::span<const Provenance> provenances);
  Provenance provenance(size_t record);

  const records::Batch& raw() const { return raw_; }
  std::string_view file(size_t record) const {
    return provenances_.empty() ? file_ : provenances_[record].file;
  }
  records::RecordNumber record_number(size_t record) const {
    return provenances_.empty() ? raw_.first_number + record : provenances_[record].number;
  }

  // These two are always false unless a rule says FIRST, LAST or OF PARENT.
  bool is_first(size_t record) const {
    return provenances_.empty() ? raw_.opens_file && record == 0 : provenances_[record].is_first;
  }
  bool is_last(size_t record) const {
    return provenances_.empty() ? raw_.closes_file && record + 1 == raw_.size()
                                : provenances_[record].is_last;
  }

  size_t size() const { return raw_.size(); }
  Rows rows() const { return {{indexes_.data(), raw_.size()}, raw_.starts, {}, 0}; }

  // For assertions: whether rows are of the records that are loaded now, and not of earlier ones.
  bool holds(const Rows& some) const;

  // Whether these are rows() itself, as they are until a record is dropped.
  bool are_all_records(const Rows& some) const {
    return some.records.data() == indexes_.data() && some.size() == raw_.size();
  }

  // How many bytes of each record fields may take, and a bound below all of those.
  std::span<const uint32_t> lengths() const { return lengths_; }
  uint32_t shortest() const { return shortest_; }

  // The lengths without the spaces that a short line is padded with.
  std::span<const uint32_t> unpadded_lengths() const { return unpadded_lengths_; }

  // Whether this batch's lengths and positions count characters, some of which have several bytes.
  bool counts_characters() const { return counts_characters_; }
  uint32_t byte_at(size_t record, uint32_t position) const;
  LineWidths* widths() const { return widths_.get(); }

  // These find the records that are bad as a whole, by the lengths from before any blank_out().
  bool has_bad_records();
  bool is_bad_record(size_t record);
  BadValue describe_bad_record(size_t record) const;

  // Whether a record is bad in a way that may have moved the fields that chose its views.
  bool may_be_misjudged(size_t record);

  // Makes every field of a record absent.
  void blank_out(size_t record);

  // Discards what has been found out about the records, which may depend on their parents.
  void forget_findings();

  // Changes whenever what has been worked out for the records is forgotten.
  uint64_t generation() const { return generation_; }

  const OccursCounts& counts(const layout::Item& variable_item);
  OccursCounts& unmeasured_counts(const layout::Item& variable_item);

  InvalidViews& invalid_views(const layout::Item& storage);

  // For each record, the first rule that holds. The storage must be outside any OCCURS.
  std::span<const uint32_t> choices(const table::StorageRules& rules);

  // Describes a whole record as a bad value. The caller may narrow it to a field.
  BadValue bad_record(size_t record, decode::Explanation why) const;

  // Null unless the records come in the order of their file, so that they can have parents.
  ParentTracker* parents = nullptr;

 private:
  struct Choices {
    std::unique_ptr<RuleChooser> chooser;
    std::vector<uint32_t> stored;  // from the provenances
    std::span<const uint32_t> rules;
    uint64_t generation = 0;
  };

  struct Measured {
    std::unique_ptr<OccursCounts> counts;
    uint64_t generation = 0;
  };

  void copy_lengths();
  RuleChooser& chooser(size_t index);  // in Shape::rules()

  const table::Table& table_;
  decode::Kernels kernels_;
  records::Batch raw_;
  std::string_view file_;
  std::span<const Provenance> provenances_;
  std::vector<uint32_t> indexes_;  // 0, 1, 2...
  std::span<const uint32_t> lengths_;
  std::vector<uint32_t> own_lengths_;
  uint32_t shortest_ = 0;
  std::span<const uint32_t> unpadded_lengths_;
  uint32_t lone_start_ = 0;  // these two back the spans of a record that is loaded alone
  uint32_t lone_length_ = 0;
  std::unique_ptr<LineWidths> widths_;
  bool counts_characters_ = false;

  uint64_t generation_ = 1;
  std::vector<Measured> counts_;
  std::vector<Choices> choices_;
  std::unique_ptr<RecordCheck> record_check_;
  std::optional<bool> has_bad_records_;
  std::unordered_map<const layout::Item*, std::unique_ptr<InvalidViews>> invalid_views_;
};

}  // namespace cobol_fdw::scan
