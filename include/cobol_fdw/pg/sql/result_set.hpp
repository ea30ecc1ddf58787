#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// The rows that a set-returning function gives back. All of this is called from C++.
class ResultSet {
 public:
  // NULL, an integer of any width, UTF-8 text, which is NULL if it is empty, or any value as it is.
  using Cell = std::variant<std::monostate, int64_t, std::string_view, NullableDatum>;

  // Makes a row in the current memory context.
  static HeapTuple make_row(TupleDesc descriptor, std::initializer_list<Cell> cells);

  // Without a descriptor, the columns are those of the function's declaration.
  explicit ResultSet(FunctionCallInfo call, TupleDesc descriptor = nullptr);

  EState* statement() const { return result_->econtext->ecxt_estate; }

  void add(std::initializer_list<Cell> cells);

  // Server-style.
  void add(TupleTableSlot* slot) { tuplestore_puttupleslot(result_->setResult, slot); }

 private:
  ReturnSetInfo* result_;
  MemoryContext row_memory_ = nullptr;
};

}  // namespace cobol_fdw::pg
