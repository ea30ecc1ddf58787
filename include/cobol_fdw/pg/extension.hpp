#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// Opens the definition of a function that the server finds by name; the scripts in sql/ declare it.
// clang-format off
#define SQL_FUNCTION(name)                   \
  _Pragma("GCC visibility push(default)")    \
  extern "C" { PG_FUNCTION_INFO_V1(name); }  \
  _Pragma("GCC visibility pop")              \
  Datum name([[maybe_unused]] FunctionCallInfo fcinfo)
// clang-format on

// A table is ours if its wrapper has this handler.
extern "C" [[gnu::visibility("default")]] Datum cobol_fdw_handler(FunctionCallInfo fcinfo);
