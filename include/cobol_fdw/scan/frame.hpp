#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/scan/bad_value.hpp"
#include "cobol_fdw/scan/rows.hpp"
#include "cobol_fdw/scan/table.hpp"

namespace cobol_fdw::scan {

class Extent;
class RuleChooser;

// A batch of records, with what is worked out once for each of them and only when it is asked for:
// how far its tables reach, and which views it uses. Readers of fields are tied to one frame, into
// which batch after batch is loaded.
class Frame {
 public:
  Frame(const Table& table, decode::Kernels kernels);
  ~Frame();

  const Table& table() const { return table_; }
  decode::Kernels kernels() const { return kernels_; }

  void load(const records::Batch& batch, std::string_view file);

  // For records that are not consecutive in one file.
  struct Provenance {
    std::string_view file;
    records::RecordNumber number;
  };
  void load(const records::Batch& batch, std::span<const Provenance> provenances);

  const records::Batch& batch() const { return batch_; }
  std::string_view file(size_t record) const {
    return provenances_.empty() ? file_ : provenances_[record].file;
  }
  records::RecordNumber record_number(size_t record) const {
    return provenances_.empty() ? batch_.first_number + record : provenances_[record].number;
  }

  Rows rows() const { return {{indexes_.data(), batch_.size()}, batch_.starts, {}, 0}; }

  // Whether these are rows() itself, as they are until a record is dropped.
  bool are_all_records(const Rows& some) const {
    return some.records.data() == indexes_.data() && some.size() == batch_.size();
  }

  // How many bytes of each record fields may take, and a bound below all of those.
  std::span<const uint32_t> lengths() const { return lengths_; }
  uint32_t shortest() const { return shortest_; }

  bool is_too_long(size_t record) const { return batch_.lengths[record] > table_.record_length(); }

  // Makes every field of a record absent.
  void blank_out(size_t record);

  const Extent& extent(const layout::Item& elastic_table);

  // For each record, the first rule that holds, of a storage that is in no table.
  std::span<const uint32_t> choices(const layout::StorageRules& rules);

  // A bad value that is a whole record, until the caller says otherwise.
  BadValue bad_record(size_t record, decode::Explanation why) const;

 private:
  struct Choices {
    std::unique_ptr<RuleChooser> chooser;
    std::span<const uint32_t> rules;  // empty until they are asked for
  };

  void forget_findings();
  void copy_lengths();

  const Table& table_;
  decode::Kernels kernels_;
  records::Batch batch_;
  std::string_view file_;
  std::span<const Provenance> provenances_;
  std::vector<uint32_t> indexes_;  // 0, 1, 2...
  std::span<const uint32_t> lengths_;
  std::vector<uint32_t> own_lengths_;
  uint32_t shortest_ = 0;
  std::vector<std::unique_ptr<Extent>> extents_;
  size_t extents_measured_ = 0;
  std::vector<Choices> choices_;
};

}  // namespace cobol_fdw::scan
