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

// Lists a convention for every layout, byte order and family of code pages. Of two that fit alike
// the earlier is preferred, so those with the table's own layout come first.
std::deque<Convention> conventions_of(const table::Table& own);

// The options that move fields, as SQL spells them. An empty value is an option that is unset.
Settings layout_settings(const LayoutOptions& options);

}  // namespace cobol_fdw::probe
