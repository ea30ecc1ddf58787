#pragma once

#include "cobol_fdw/pg/exec/row_pass.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {

// Reads whole rows of a table outside a plan, from one input after another.
class TableReader {
 public:
  // `memory` must outlast its use.
  TableReader(const BoundTable& table, Relation relation, MemoryContext memory);

  // Calls server-style code with a slot for each row. What that code allocates in the current
  // memory context is freed before the next row.
  void read(scan::OpenInput opened, const std::function<void(TupleTableSlot*)>& consume);

  scan::ScanContext& context() { return scan_.context(); }
  const scan::ScanCounters& counters() const { return counters_; }
  TupleDesc descriptor() const { return slot_->tts_tupleDescriptor; }

 private:
  const BoundTable& table_;
  Access access_;
  ServerHost host_;
  scan::ScanCounters counters_;
  scan::Scan scan_;
  RowPass rows_;
  MemoryContext row_memory_;
  TupleTableSlot* slot_;
};

}  // namespace cobol_fdw::pg
