#pragma once

#include "cobol_fdw/pg/exec/conditions.hpp"
#include "cobol_fdw/scan/scan.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// Gives a scan the filter for a condition that is pushed down, with its parameters as they are now.
// The filter allocates in the current memory context, which must outlast it.
void add_filter(const Condition& condition, const BoundTable& table, scan::Scan& scan,
                ExprContext* context);

scan::Collation make_collation(Oid collation);

}  // namespace cobol_fdw::pg
