#pragma once

#include <deque>

#include "cobol_fdw/probe/record_judge.hpp"

namespace cobol_fdw::probe {

// One way in which a file's fields may be stored, whatever its framing is.
struct Convention {
  Convention(TableOptions options, const TableOptions& own_options);

  const TableOptions& own;   // those of the table that is probed
  const table::Table table;  // with this convention's layout, encoding and byte order
  bool ebcdic;
  ByteOrder order;
  mutable RecordJudge judge;  // shared by all trials, because its decoders are costly to make
  const Convention* mainframe = this;  // the same layout in EBCDIC and big-endian
};

// Under every value of the options that move fields, each byte order and both families of code
// pages. Those with the table's own layout come first, and of two that come to the same, the
// earlier is the better.
std::deque<Convention> conventions_of(const table::Table& own);

// The options that move fields, as SQL spells them. An empty value is an option that is unset.
Settings layout_settings(const LayoutOptions& options);

}  // namespace cobol_fdw::probe
