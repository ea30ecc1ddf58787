#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cobol_fdw/scan/scan.hpp"
#include "stand_in_host.hpp"

namespace cobol_fdw::scan {

// A scan of records that are given as Latin-1 text, so that a test shows its data.
class SmallScan {
 public:
  // Each of `fields` is a value of the option `field`, and gets a column of its natural type.
  SmallScan(const std::string& copybook, const std::vector<std::string>& fields,
            Settings settings = {});

  // Filters a column by its values as rows() shows them.
  void filter(size_t column, std::function<bool(const std::string&)> passes,
              SqlFilter::Traits traits = {});

  // The rows as "a,b a,b", with "-" for NULL and "[a|b]" for an array. An error adds "!" and its
  // message.
  std::string rows(const std::vector<std::string>& records);

  ScanCounters counters;
  size_t rows_tested = 0;  // by all filters

 private:
  table::Table table_;
  StandInHost host_;
  std::vector<size_t> columns_;
  std::optional<Scan> scan_;
};

}  // namespace cobol_fdw::scan
