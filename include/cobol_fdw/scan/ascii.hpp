#pragma once

#include "cobol_fdw/records/batch.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

// Whether the fields that hold characters are plainly ASCII in these records. It is asked for a
// table that has not said which encoding it reads.
bool looks_like_ascii(const table::Table& table, const records::Batch& batch);

}  // namespace cobol_fdw::scan
