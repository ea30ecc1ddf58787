#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace cobol_fdw::records {

// Records that a reader has jumped over on the way to its slice. Only reading them tells how many
// they are, and most queries never ask.
class UnreadRecords {
 public:
  explicit UnreadRecords(std::function<uint64_t()> count_records)
      : count_records_(std::move(count_records)) {}

  uint64_t records() {
    if (!records_) records_ = count_records_();
    return *records_;
  }

 private:
  std::function<uint64_t()> count_records_;
  std::optional<uint64_t> records_;
};

// A record's place in its file, from 0 and counting header records. It lasts as long as the reader.
struct RecordNumber {
  uint64_t seen = 0;  // the records before it, less the unread ones
  UnreadRecords* unread = nullptr;

  uint64_t value() const { return seen + (unread != nullptr ? unread->records() : 0); }
  RecordNumber operator+(uint64_t count) const { return {seen + count, unread}; }
};

}  // namespace cobol_fdw::records
