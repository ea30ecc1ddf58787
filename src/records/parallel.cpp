#include <sched.h>

#include <atomic>
#include <mutex>
#include <new>

#include "cobol_fdw/records/dispatch.hpp"

// Processes claim ranges of bytes, and read them at the same time. Where records vary in length,
// each then waits for the boundary at which the range before ended, walks its own descriptors and
// passes the next boundary on. So every boundary and record number is proven, and only the walk is
// serial. A process takes its turn in the call in which it claimed it, so one that stops calling
// holds nobody up. One that fails before that must raise its error at once, which ends them all.
namespace cobol_fdw::records {
namespace {

struct State {
  // Under the lock.
  uint64_t file = 0;
  uint64_t range = 0;
  uint64_t tickets = 0;

  // Whoever holds the ticket whose turn it is owns the boundary.
  std::atomic<uint64_t> turn = 0;
  Position boundary;
};
static_assert(std::atomic<uint64_t>::is_always_lock_free, "it is shared between processes");

void wait_for_turn(SharedCursor& cursor, const State& state, uint64_t ticket) {
  const auto has_come = [&] { return state.turn.load(std::memory_order_acquire) == ticket; };
  // A turn takes microseconds, unless its holder is waiting for a disk or a processor.
  constexpr size_t kYields = 200;
  for (size_t tries = 0; tries < kYields; ++tries) {
    if (has_come()) return;
    sched_yield();
  }
  cursor.wait_until(has_come);
}

class ParallelDispatcher final : public Dispatcher {
 public:
  ParallelDispatcher(SharedCursor& cursor, bool may_split)
      : cursor_(cursor), may_split_(may_split) {}

  std::optional<Task> next(const std::vector<Share>& shares) override {
    const std::optional<Claim> claimed = claim(shares);
    if (!claimed) return std::nullopt;
    const Share& share = shares[claimed->file];
    Task task = whole_share(claimed->file, share);
    task.begin += claimed->range * kChunkBytes;
    if (claimed->range + 1 < ranges_in(share)) task.end = task.begin + kChunkBytes;
    if (takes_turns(share)) {
      task.take_turn = [&cursor = cursor_, &state = state(), ticket = claimed->ticket,
                        first = claimed->range == 0 ? std::optional(Position{task.begin})
                                                    : std::nullopt](const Task::Cut& cut) {
        wait_for_turn(cursor, state, ticket);
        state.boundary = cut(first.value_or(state.boundary));
        state.turn.store(ticket + 1, std::memory_order_release);
        cursor.wake_others();
      };
    }
    return task;
  }

 private:
  struct Claim {
    size_t file;
    uint64_t range;
    uint64_t ticket;
  };

  State& state() { return *static_cast<State*>(cursor_.state()); }

  uint64_t ranges_in(const Share& share) const {
    if (share.access == Share::Access::None) return 0;
    if (share.access == Share::Access::Stream || !may_split_) return 1;
    return std::max<uint64_t>(1,
                              (share.read_end - share.read_begin + kChunkBytes - 1) / kChunkBytes);
  }

  bool takes_turns(const Share& share) const {
    return share.access == Share::Access::Chained && ranges_in(share) > 1;
  }

  std::optional<Claim> claim(const std::vector<Share>& shares) {
    const std::lock_guard guard(cursor_);
    State& shared = state();
    while (shared.file < shares.size() && shared.range >= ranges_in(shares[shared.file])) {
      ++shared.file;
      shared.range = 0;
    }
    if (shared.file >= shares.size()) return std::nullopt;
    const Claim claimed{shared.file, shared.range++, shared.tickets};
    if (takes_turns(shares[shared.file])) ++shared.tickets;
    return claimed;
  }

  SharedCursor& cursor_;
  bool may_split_;
};

}  // namespace

size_t SharedCursor::state_size() {
  return sizeof(State);
}

void SharedCursor::initialize(void* state) {
  new (state) State();
}

std::unique_ptr<Dispatcher> make_parallel_dispatcher(SharedCursor& cursor, bool may_split) {
  return std::make_unique<ParallelDispatcher>(cursor, may_split);
}

}  // namespace cobol_fdw::records
