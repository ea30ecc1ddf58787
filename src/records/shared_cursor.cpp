#include "cobol_fdw/records/shared_cursor.hpp"

#include <sched.h>

#include <atomic>
#include <mutex>
#include <new>

#include "cobol_fdw/records/assigner.hpp"

// Processes claim ranges of bytes, and read them at the same time. Where records vary in length,
// each then waits for the boundary at which the range before ended, walks its own descriptors and
// passes the next boundary on. So every boundary and record number is proven, and only the walk is
// serial. A process takes its turn in the call in which it claimed it, so one that stops calling
// holds nobody up. One that fails before that must raise its error at once, which ends them all.
namespace cobol_fdw::records {
namespace {

struct State {
  // The lock guards these three.
  uint64_t file = 0;
  uint64_t range = 0;
  uint64_t tickets = 0;

  // Whoever holds the ticket whose turn it is owns the boundary.
  std::atomic<uint64_t> turn = 0;
  Boundary boundary;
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

class ParallelAssigner final : public Assigner {
 public:
  ParallelAssigner(SharedCursor& cursor, uint64_t range_bytes, bool is_distant)
      : cursor_(cursor), range_bytes_(range_bytes), is_distant_(is_distant) {}

  std::optional<Assignment> next(const std::vector<FilePart>& parts) override {
    const std::optional<Claim> claimed = claim(parts);
    if (!claimed) return std::nullopt;
    const FilePart& part = parts[claimed->file];
    Assignment assignment{claimed->file, part.read_begin + claimed->range * range_bytes(part),
                          part.end};
    if (claimed->range + 1 < ranges_in(part)) assignment.end = assignment.begin + range_bytes(part);
    if (takes_turns(part)) {
      assignment.take_turn = [&cursor = cursor_, &state = state(), ticket = claimed->ticket,
                              first = claimed->range == 0
                                          ? std::optional(Boundary{assignment.begin})
                                          : std::nullopt](const Assignment::Cut& cut) {
        wait_for_turn(cursor, state, ticket);
        state.boundary = cut(first.value_or(state.boundary));
        state.turn.store(ticket + 1, std::memory_order_release);
        cursor.wake_others();
      };
    }
    return assignment;
  }

 private:
  struct Claim {
    size_t file;
    uint64_t range;
    uint64_t ticket;
  };

  State& state() { return *static_cast<State*>(cursor_.state()); }

  // A range whose records vary in length is held in memory while its process waits for its turn.
  uint64_t range_bytes(const FilePart& part) const {
    constexpr uint64_t kDistantRanges = 8;
    constexpr uint64_t kMaxHeldBytes = uint64_t{8} << 20;
    if (!is_distant_) return range_bytes_;
    const uint64_t share = (part.read_end - part.read_begin) / kDistantRanges + 1;
    const bool is_held = part.kind == FilePart::Kind::Chained;
    return std::max(range_bytes_, is_held ? std::min(share, kMaxHeldBytes) : share);
  }

  uint64_t ranges_in(const FilePart& part) const {
    if (part.kind == FilePart::Kind::None) return 0;
    if (part.kind == FilePart::Kind::Stream || part.read_end == part.read_begin) return 1;
    return (part.read_end - part.read_begin - 1) / range_bytes(part) + 1;
  }

  bool takes_turns(const FilePart& part) const {
    return part.kind == FilePart::Kind::Chained && ranges_in(part) > 1;
  }

  std::optional<Claim> claim(const std::vector<FilePart>& parts) {
    const std::lock_guard guard(cursor_);
    State& shared = state();
    while (shared.file < parts.size() && shared.range >= ranges_in(parts[shared.file])) {
      ++shared.file;
      shared.range = 0;
    }
    if (shared.file >= parts.size()) return std::nullopt;
    const Claim claimed{shared.file, shared.range++, shared.tickets};
    if (takes_turns(parts[shared.file])) ++shared.tickets;
    return claimed;
  }

  SharedCursor& cursor_;
  uint64_t range_bytes_;
  bool is_distant_;
};

}  // namespace

size_t SharedCursor::state_size() {
  return sizeof(State);
}

void SharedCursor::initialize(void* state) {
  new (state) State();
}

std::unique_ptr<Assigner> make_parallel_assigner(SharedCursor& cursor, uint64_t range_bytes,
                                                 bool is_distant) {
  return std::make_unique<ParallelAssigner>(cursor, range_bytes, is_distant);
}

}  // namespace cobol_fdw::records
