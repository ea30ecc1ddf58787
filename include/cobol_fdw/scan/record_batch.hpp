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

// A batch of records, with what is worked out once for each of them and only when it is asked for:
// how far its tables reach, and which views it uses. Readers of fields are tied to one frame, into
// which batch after batch is loaded.
class RecordBatch {
 public:
  RecordBatch(const table::Table& table, decode::Kernels kernels);
  ~RecordBatch();

  const table::Table& table() const { return table_; }
  decode::Kernels kernels() const { return kernels_; }

  void load(const records::Batch& batch, std::string_view file);

  // One record, which needs kBufferMargin readable bytes around it.
  void load(Bytes record, bool is_first = false, bool is_last = false);

  // For records that are not consecutive in one file: what their bytes do not tell.
  struct Provenance {
    std::string_view file;
    records::RecordNumber number;
    bool is_first = false;
    bool is_last = false;
    // Where rules say OF PARENT: the choice for each of Shape::rules().
    std::vector<uint32_t> choices = {};
  };
  void load(const records::Batch& batch, std::span<const Provenance> provenances);
  Provenance provenance(size_t record);

  const records::Batch& batch() const { return batch_; }
  std::string_view file(size_t record) const {
    return provenances_.empty() ? file_ : provenances_[record].file;
  }
  records::RecordNumber record_number(size_t record) const {
    return provenances_.empty() ? batch_.first_number + record : provenances_[record].number;
  }

  // These are false unless a rule asks.
  bool is_first(size_t record) const {
    return provenances_.empty() ? batch_.opens_file && record == 0 : provenances_[record].is_first;
  }
  bool is_last(size_t record) const {
    return provenances_.empty() ? batch_.closes_file && record + 1 == batch_.size()
                                : provenances_[record].is_last;
  }

  Rows rows() const { return {{indexes_.data(), batch_.size()}, batch_.starts, {}, 0}; }

  // Whether these are rows() itself, as they are until a record is dropped.
  bool are_all_records(const Rows& some) const {
    return some.records.data() == indexes_.data() && some.size() == batch_.size();
  }

  // How many bytes of each record fields may take, and a bound below all of those.
  std::span<const uint32_t> lengths() const { return lengths_; }
  uint32_t shortest() const { return shortest_; }

  // The same without the spaces that a short line is given.
  std::span<const uint32_t> unpadded_lengths() const { return unpadded_lengths_; }

  // Whether this batch's lengths and positions count characters, some of which have several bytes.
  bool counts_characters() const { return counts_characters_; }
  uint32_t byte_at(size_t record, uint32_t position) const;
  LineWidths* widths() const { return widths_.get(); }

  // Records that are bad as a whole. They are judged before any is blanked out.
  bool has_bad_records();
  bool is_bad_record(size_t record);
  BadValue describe_bad_record(size_t record) const;

  // Whether a record is bad in a way that may have moved the fields that chose its views.
  bool may_be_misjudged(size_t record);

  // Makes every field of a record absent.
  void blank_out(size_t record);

  // For when the records' parents have changed.
  void forget_findings();

  // Changes whenever what has been worked out for the records is forgotten.
  uint64_t generation() const { return generation_; }

  const OccursCounts& extent(const layout::Item& elastic_item);
  OccursCounts& unmeasured_extent(const layout::Item& elastic_item);

  InvalidViews& invalid_views(const layout::Item& storage);

  // For each record, the first rule that holds, of a storage that is in no table.
  std::span<const uint32_t> choices(const table::StorageRules& rules);

  // A bad value that is a whole record, until the caller says otherwise.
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
    std::unique_ptr<OccursCounts> extent;
    uint64_t generation = 0;
  };

  void copy_lengths();
  RuleChooser& chooser(size_t index);  // in Shape::rules()

  const table::Table& table_;
  decode::Kernels kernels_;
  records::Batch batch_;
  std::string_view file_;
  std::span<const Provenance> provenances_;
  std::vector<uint32_t> indexes_;  // 0, 1, 2...
  std::span<const uint32_t> lengths_;
  std::vector<uint32_t> own_lengths_;
  uint32_t shortest_ = 0;
  std::span<const uint32_t> unpadded_lengths_;
  uint32_t lone_start_ = 0;  // these two are the batch of a record that is loaded alone
  uint32_t lone_length_ = 0;
  std::unique_ptr<LineWidths> widths_;
  bool counts_characters_ = false;

  uint64_t generation_ = 1;
  std::vector<Measured> extents_;
  std::vector<Choices> choices_;
  std::unique_ptr<RecordCheck> record_check_;
  std::optional<bool> has_bad_records_;
  std::unordered_map<const layout::Item*, std::unique_ptr<InvalidViews>> invalid_views_;
};

}  // namespace cobol_fdw::scan
