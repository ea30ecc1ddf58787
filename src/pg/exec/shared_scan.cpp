#include "cobol_fdw/pg/exec/shared_scan.hpp"

#include <cstring>
#include <utility>

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {

size_t SharedScan::files_offset() {
  return MAXALIGN(sizeof(Header)) + state_size();
}

size_t SharedScan::size_for(const std::vector<storage::Object>& files) {
  size_t size = files_offset();
  for (const storage::Object& file : files) size += sizeof(file.stamp) + file.name.size() + 1;
  return size;
}

SharedScan::~SharedScan() {
  if (segment_ != nullptr) cancel_on_dsm_detach(segment_, on_detach, PointerGetDatum(this));
}

void SharedScan::lead(void* memory, dsm_segment* segment, const std::vector<storage::Object>& files,
                      size_t copybook_fingerprint, scan::ScanCounters& counters) {
  header_ = static_cast<Header*>(memory);
  // A tranche of our own would have to be allocated at server start. This one's locks also hand
  // out the parts of a parallel scan.
  LWLockInitialize(&header_->cursor_lock, LWTRANCHE_PARALLEL_APPEND);
  ConditionVariableInit(&header_->cursor_moved);
  SpinLockInit(&header_->counters_lock);
  header_->worker_counters = {};
  pg_atomic_init_u64(&header_->bytes_read, 0);
  pg_atomic_init_u64(&header_->bad_records, 0);
  header_->copybook_fingerprint = copybook_fingerprint;
  header_->file_count = files.size();
  initialize(state());

  char* next = reinterpret_cast<char*>(header_) + files_offset();
  for (const storage::Object& file : files) {
    std::memcpy(next, &file.stamp, sizeof(file.stamp));
    next = std::copy_n(file.name.c_str(), file.name.size() + 1, next + sizeof(file.stamp));
  }

  // Under LIMIT the workers outlast this node's shutdown, but not the segment.
  call_server([&] { on_dsm_detach(segment, on_detach, PointerGetDatum(this)); });
  segment_ = segment;
  leader_counters_ = &counters;
}

void SharedScan::on_detach(dsm_segment* /*segment*/, Datum scan) {
  reinterpret_cast<SharedScan*>(DatumGetPointer(scan))->detach();
}

void SharedScan::detach() noexcept {
  if (segment_ == nullptr) return;
  cancel_on_dsm_detach(std::exchange(segment_, nullptr), on_detach, PointerGetDatum(this));
  SpinLockAcquire(&header_->counters_lock);
  *leader_counters_ += header_->worker_counters;
  SpinLockRelease(&header_->counters_lock);
  header_ = nullptr;
}

void SharedScan::rewind() {
  pg_atomic_write_u64(&header_->bytes_read, 0);
  pg_atomic_write_u64(&header_->bad_records, 0);
  initialize(state());
}

std::vector<storage::Object> SharedScan::files() const {
  std::vector<storage::Object> files(header_->file_count);
  const char* next = reinterpret_cast<const char*>(header_) + files_offset();
  for (storage::Object& file : files) {
    std::memcpy(&file.stamp, next, sizeof(file.stamp));
    file.name = next + sizeof(file.stamp);
    next += sizeof(file.stamp) + file.name.size() + 1;
  }
  return files;
}

uint64_t SharedScan::add_bytes_read(uint64_t bytes) {
  return pg_atomic_add_fetch_u64(&header_->bytes_read, static_cast<int64>(bytes));
}

uint64_t SharedScan::add_bad_records(uint64_t records) {
  return pg_atomic_add_fetch_u64(&header_->bad_records, static_cast<int64>(records));
}

void SharedScan::add_worker_counters(const scan::ScanCounters& counters) {
  SpinLockAcquire(&header_->counters_lock);
  header_->worker_counters += counters;
  SpinLockRelease(&header_->counters_lock);
}

void* SharedScan::state() {
  return reinterpret_cast<char*>(header_) + MAXALIGN(sizeof(Header));
}

void SharedScan::lock() {
  call_server([&] { LWLockAcquire(&header_->cursor_lock, LW_EXCLUSIVE); });
}

void SharedScan::unlock() noexcept {
  LWLockRelease(&header_->cursor_lock);
}

void SharedScan::wait_until(const std::function<bool()>& holds) {
  call_server([&] {
    while (!holds()) ConditionVariableSleep(&header_->cursor_moved, PG_WAIT_EXTENSION);
    ConditionVariableCancelSleep();
  });
}

void SharedScan::wake_others() {
  ConditionVariableBroadcast(&header_->cursor_moved);
}

}  // namespace cobol_fdw::pg
