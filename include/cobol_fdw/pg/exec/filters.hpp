#pragma once

#include "cobol_fdw/pg/plan/shapes.hpp"
#include "cobol_fdw/scan/scan.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// The filter for a condition, with its parameters as they are now. It allocates in the current
// memory context, which must outlast it.
scan::FilterPtr make_filter(const FilterShape& shape, const BoundTable& table,
                            const scan::Scan& scan, ExprContext* context);

scan::Collation make_collation(Oid collation);

}  // namespace cobol_fdw::pg
