#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cobol_fdw/scan/errors/finding.hpp"
#include "cobol_fdw/scan/host.hpp"
#include "cobol_fdw/scan/record_batch.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::scan {

// Compares the totals that the option `control` names with the records that they cover. It sees
// every record, whatever `layout` and on_error make of it.
class ControlTotals {
 public:
  struct Breach {
    Finding finding;
    Error error;
  };

  // Throws if the option does not suit the copybook.
  ControlTotals(RecordBatch& batch, Host& host);
  ~ControlTotals();

  // The files must be named, since one that has no records has no trailer either. Throws if the
  // scan will read only part of one.
  void start(const InputOptions& input, const std::vector<storage::Object>& files);
  // Takes in the batch that has just been loaded.
  void add_batch();
  void finish();

  // In the order of their records. The caller removes those that it has dealt with.
  std::deque<Breach> breaches;

 private:
  class Total;

  struct File {
    size_t index;  // in the scan's list
    std::string name;
  };

  void end_file();

  RecordBatch& batch_;
  std::vector<std::unique_ptr<Total>> totals_;
  std::vector<File> files_;
  size_t file_ = 0;  // in files_
};

}  // namespace cobol_fdw::scan
