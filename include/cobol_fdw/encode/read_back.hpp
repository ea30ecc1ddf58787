#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/field_writer.hpp"
#include "cobol_fdw/encode/given.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::encode {

// Whether a batch's first record begins its file, and whether its last ends it.
struct PlaceInFile {
  bool opens_file = false;
  bool closes_file = false;
};

// Records that are held in memory, each with room to spare.
class RecordBuffer {
 public:
  RecordBuffer() { clear(); }

  void clear();
  // Adds a record of no bytes. Earlier records may move, and their room holds anything.
  void add(size_t room);

  uint8_t* at(size_t row, size_t position = 0) { return &bytes_[starts_[row] + position]; }
  uint32_t room(size_t row) const {
    return (row + 1 < starts_.size() ? starts_[row + 1] : used_) - starts_[row];
  }

  Spots spots(std::span<const Spot> some) { return {bytes_.data(), starts_.data(), some}; }

  // A line must be followed by spaces up to the layout's length.
  records::Batch batch(const table::Table& table, PlaceInFile place) const;

  std::vector<uint32_t> lengths;

 private:
  std::vector<uint8_t> bytes_;
  std::vector<uint32_t> starts_;
  size_t used_ = 0;
};

// A given value that is not what its record reads as.
struct Difference {
  uint32_t row;
  uint32_t value;
  std::optional<uint32_t> read;  // its index in the reader's values, if the record has it
};

// Reads records as a scan would, and compares them with the rows that they are meant to hold.
class ReadBack {
 public:
  using Views = scan::ColumnReader::Views;

  ReadBack(const table::Table& table, scan::Host& host, Speller& speller, decode::Kernels kernels);

  void load(const records::Batch& records);
  scan::RecordBatch& batch() { return context_.batch; }

  enum class Nulls {
    PassedOver,
    Compared,
    LikeBadValues,  // a NULL is also the same as a bad value
  };
  // The differences are in the order of their rows, and last until the next call.
  const std::vector<Difference>& compare(const GivenColumn& given, Nulls nulls,
                                         Views views = Views::InUse);

  // Says what a value reads as. Its column must be the last that was compared.
  decode::Explanation explain(const GivenColumn& given, const Difference& difference);

  scan::ColumnReader& reader(const table::Column& column, Views views = Views::InUse);

 private:
  template <typename Same>
  void compare_all(const GivenColumn& given, const scan::ColumnReader& reader, Nulls nulls,
                   Same same);

  scan::ScanContext context_;
  Speller& speller_;
  std::vector<std::array<std::unique_ptr<scan::ColumnReader>, 2>> readers_;  // by column and Views
  std::vector<Difference> differences_;
  std::vector<uint32_t> subscripts_;
};

}  // namespace cobol_fdw::encode
