#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/records/share.hpp"

namespace cobol_fdw::records {

// A piece of work: the records that begin in a range of one file.
struct Task {
  size_t file = 0;
  uint64_t begin = 0;
  uint64_t end = kEndOfFile;

  // Set where the first boundary is known only to whoever has the range before. It waits for that
  // boundary, calls its argument with it, and passes the result on to the range after.
  using Cut = std::function<Position(Position)>;
  std::function<void(const Cut&)> take_turn;
};

// Hands a reader its tasks, in file order.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;
  virtual std::optional<Task> next(const std::vector<Share>& shares) = 0;
};

inline Task whole_share(size_t file, const Share& share) {
  return {file, share.read_begin, share.end, nullptr};
}

std::unique_ptr<Dispatcher> make_parallel_dispatcher(SharedCursor& cursor, bool may_split);

std::unique_ptr<Reader> open_dispatched_reader(Input input, Framing framing,
                                               std::unique_ptr<Dispatcher> dispatcher);

}  // namespace cobol_fdw::records
