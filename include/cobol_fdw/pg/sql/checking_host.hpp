#pragma once

#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/values/datums.hpp"

namespace cobol_fdw::pg {

// A scan stops at a value that its domain refuses, whereas this host lists it and goes on.
class CheckingHost final : public ServerHost {
 public:
  CheckingHost(const BoundTable& table, MemoryContext memory)
      : ServerHost(table, memory), table_(table), memory_(make_child_context(memory)) {}

  std::vector<scan::Violation> check_domain(const scan::ColumnReader& reader, size_t rows) override;

 private:
  const BoundTable& table_;
  MemoryContext memory_;
  DatumMaker maker_;
};

}  // namespace cobol_fdw::pg
