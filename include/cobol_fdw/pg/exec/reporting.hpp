#pragma once

#include <cstdint>
#include <string>

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/scan/errors/error_policy.hpp"

// What a scan tells the server and the user of itself. All of this is called from C++.
namespace cobol_fdw::pg {

// The one NOTICE, if the scan met invalid bytes and went on.
void report_tolerated_faults(const std::string& table, const scan::ScanCounters& counters);

// A scan's row in pg_stat_progress_copy. A backend has only one, which belongs to whichever command
// took it first.
class Progress {
 public:
  Progress(Oid relation, bool is_program, uint64_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(uint64_t bytes, uint64_t records) const;

 private:
  void show() const;
  bool is_shown() const;

  Oid relation_;
  bool is_program_;
  uint64_t total_bytes_;
};

// Counts the descriptor of a data file or pipe against the server's limit. The scan holds a plain
// one, since the server would close its own kind at the rollback of a savepoint, under a cursor.
class DescriptorReservation {
 public:
  DescriptorReservation();
  DescriptorReservation(const DescriptorReservation&) = delete;
  DescriptorReservation& operator=(const DescriptorReservation&) = delete;
  ~DescriptorReservation() { ReleaseExternalFD(); }
};

}  // namespace cobol_fdw::pg
