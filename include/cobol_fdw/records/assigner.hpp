#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cobol_fdw/records/file_part.hpp"

namespace cobol_fdw::records {

// The records that begin in a range of bytes of one file.
struct Assignment {
  size_t file = 0;
  uint64_t begin = 0;
  uint64_t end = kEndOfFile;

  // This is set where only the process with the range before can find the first boundary. It waits
  // for that boundary, calls its argument with it, and passes the result on to the range after.
  using Cut = std::function<Boundary(Boundary)>;
  std::function<void(const Cut&)> take_turn = nullptr;

  bool may_stop_early = false;  // it can be so long that a LIMIT is likely to end it
};

// Tells a reader what to read next, in file order.
class Assigner {
 public:
  virtual ~Assigner() = default;
  virtual std::optional<Assignment> next(const std::vector<FilePart>& parts) = 0;
};

}  // namespace cobol_fdw::records
