#pragma once

#include <vector>

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/scan/errors/error_policy.hpp"

namespace cobol_fdw::pg {

// One process's view of the memory that a parallel scan shares. All of this is called from C++.
class SharedScan final : public records::SharedCursor {
 public:
  static size_t size_for(const std::vector<storage::Object>& files);

  SharedScan() = default;
  SharedScan(const SharedScan&) = delete;
  SharedScan& operator=(const SharedScan&) = delete;
  ~SharedScan() override;

  // The leader fills the memory, so that all processes read the same files through the same
  // copybook. When it detaches, the workers' counts are added to `counters`.
  void lead(void* memory, dsm_segment* segment, const std::vector<storage::Object>& files,
            size_t copybook_fingerprint, scan::ScanCounters& counters);
  void join(void* memory) { header_ = static_cast<Header*>(memory); }
  void detach() noexcept;

  bool is_attached() const { return header_ != nullptr; }
  bool is_worker() const { return is_attached() && segment_ == nullptr; }

  void rewind();

  std::vector<storage::Object> files() const;
  size_t copybook_fingerprint() const { return header_->copybook_fingerprint; }

  // These two return the sum over all processes.
  uint64_t add_bytes_read(uint64_t bytes);
  uint64_t add_bad_records(uint64_t records);

  void add_worker_counters(const scan::ScanCounters& counters);

  void* state() override;
  void lock() override;
  void unlock() noexcept override;
  void wait_until(const std::function<bool()>& holds) override;
  void wake_others() override;

 private:
  // The cursor's state follows it, then each file's stamp and name.
  struct Header {
    LWLock cursor_lock;
    ConditionVariable cursor_moved;
    slock_t counters_lock;
    scan::ScanCounters worker_counters;
    pg_atomic_uint64 bytes_read;
    pg_atomic_uint64 bad_records;
    size_t copybook_fingerprint;
    size_t file_count;
  };

  static size_t files_offset();
  static void on_detach(dsm_segment* segment, Datum scan);

  Header* header_ = nullptr;
  dsm_segment* segment_ = nullptr;  // these two only in the leader
  scan::ScanCounters* leader_counters_ = nullptr;
};

}  // namespace cobol_fdw::pg
