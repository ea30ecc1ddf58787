#pragma once

#include <optional>

#include "cobol_fdw/base/held_error.hpp"
#include "cobol_fdw/records/file_reader.hpp"
#include "cobol_fdw/records/padder.hpp"

namespace cobol_fdw::probe {

// Cuts one file into the records that a scan would find, but makes none of the checks by which a
// scan refuses a file as a whole. It also gives header records, and what is left of a last fixed
// record.
class LenientReader {
 public:
  // Only the input's first file is read.
  LenientReader(records::Input input, const records::Framing& framing);
  LenientReader(const LenientReader&) = delete;
  LenientReader& operator=(const LenientReader&) = delete;

  // How many whole records there are, if the file's size tells. Only then can seek() be called.
  std::optional<uint64_t> known_count() const { return known_count_; }
  void seek(uint64_t number);

  // The next records, or null at the end. It throws once it reaches a framing error.
  const records::Batch* next(uint64_t most = records::kMaxBatchRecords);
  uint64_t next_number() const { return next_number_; }
  // Whether a record is only the start of a fixed one.
  bool is_remnant(Bytes record) const { return is_fixed_ && record.size() < framing_.longest; }

 private:
  records::Input input_;
  records::Framing framing_;
  bool is_fixed_;
  uint64_t bytes_read_ = 0;
  HeldError decompression_error_;
  std::optional<records::FileReader> reader_;
  std::optional<records::Padder> padder_;
  std::optional<uint64_t> known_count_;
  size_t taken_ = 0;  // of the reader's ready records
  uint64_t next_number_ = 0;
  records::Batch batch_;
};

}  // namespace cobol_fdw::probe
