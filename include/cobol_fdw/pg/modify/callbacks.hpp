#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// Those for INSERT, COPY FROM and TRUNCATE, and the refusal of UPDATE and DELETE.
void set_modify_callbacks(FdwRoutine& routine);

}  // namespace cobol_fdw::pg
