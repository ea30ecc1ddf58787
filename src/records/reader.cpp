#include "cobol_fdw/records/reader.hpp"

#include <deque>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/records/cutter.hpp"
#include "cobol_fdw/records/dispatch.hpp"
#include "cobol_fdw/records/padding.hpp"

namespace cobol_fdw::records {
namespace {

using Access = Share::Access;

class SerialDispatcher final : public Dispatcher {
 public:
  std::optional<Task> next(const std::vector<Share>& shares) override {
    while (file_ < shares.size() && shares[file_].access == Access::None) ++file_;
    if (file_ == shares.size()) return std::nullopt;
    const size_t file = file_++;
    return whole_share(file, shares[file]);
  }

 private:
  size_t file_ = 0;
};

// Takes tasks from a dispatcher, has them cut into runs, and delivers the slice's part of each.
class TaskReader final : public Reader {
 public:
  using Opener = std::function<std::unique_ptr<ByteSource>(const Input&, size_t, uint64_t&)>;

  TaskReader(Input input, Framing framing, std::vector<Share> shares,
             std::unique_ptr<Dispatcher> dispatcher, Opener opener)
      : input_(std::move(input)),
        framing_(std::move(framing)),
        shares_(std::move(shares)),
        dispatcher_(std::move(dispatcher)),
        opener_(std::move(opener)) {
    for (const Share& share : shares_) bytes_total_ += share.read_end - share.read_begin;
  }

  const Batch* next() override {
    do {
      while (const auto stretch = next_stretch()) {
        if (stretch->role == Role::Ours || (stretch->role == Role::Other && input_.needs_history)) {
          return deliver(*stretch);
        }
        taken_ += stretch->count;
      }
    } while (begin_task());
    return nullptr;
  }

  uint64_t count_remaining() override {
    uint64_t count = 0;
    do {
      if (task_ && share().access == Access::Direct) count += skip_fixed();
      while (const auto stretch = next_stretch()) {
        if (stretch->role == Role::Ours) count += stretch->count;
        taken_ += stretch->count;
      }
    } while (begin_task());
    return count;
  }

  uint64_t bytes_read() const override { return bytes_read_; }
  uint64_t bytes_total() const override { return bytes_total_; }

 private:
  enum class Role { Header, Other, Ours };

  // The next records of the run that are alike in whose they are.
  struct Stretch {
    Role role;
    size_t count;
  };

  const Share& share() const { return shares_[file_]; }

  bool begin_task() {
    check_interrupts();
    std::optional<Task> task = dispatcher_->next(shares_);
    if (!task || task->file != file_) cutter_.reset();
    if (!task) {
      padder_.reset();
      return false;
    }
    file_ = task->file;
    const bool is_direct = share().access == Access::Direct;
    if (!cutter_) {
      cutter_.emplace(opener_(input_, file_, bytes_read_), framing_, input_.compression.has_value(),
                      is_direct ? Cutter::Trailer::NotReached : Cutter::Trailer::HeldBack);
    }

    if (task->take_turn) {
      cutter_->load_range(task->begin, task->end);
      task->take_turn([this](Position from) { return cutter_->cut_range(from); });
      cutter_->look_past_range();
    } else {
      cutter_->seek(is_direct ? fixed_position(task->begin, framing_) : cutter_->first_position(),
                    task->end);
    }
    // Workers pass every boundary on from the start, and parents must all be seen.
    may_leap_ = share().access == Access::Chained && !task->take_turn && !input_.needs_history;
    task_ = std::move(task);
    taken_ = 0;
    return true;
  }

  // Nothing once the task is finished.
  std::optional<Stretch> next_stretch() {
    if (task_ && taken_ == cutter_->ready()) {
      if (may_leap_) consider_leap();
      taken_ = 0;
      if (!cutter_->advance()) task_.reset();
    }
    if (task_ && cutter_->offset_of(taken_) >= share().end) task_.reset();
    if (!task_) return std::nullopt;

    const uint64_t number = cutter_->number_of(taken_);
    const uint64_t header = framing_.options.header_records;
    const uint64_t ready = count_before(share().end);
    if (number < header) return Stretch{Role::Header, std::min(ready, header - number)};
    if (const size_t earlier = count_before(share().begin)) return Stretch{Role::Other, earlier};
    const Stripe stripe = stripe_at(number - header, share().stripes);
    return Stretch{stripe.is_ours ? Role::Ours : Role::Other,
                   std::min(ready, stripe.end - (number - header))};
  }

  // A slice need not read its way to its share, once it has passed the header and any first record
  // that must be marked.
  void consider_leap() {
    const uint64_t unleapt = framing_.options.header_records + (framing_.marks_ends ? 1 : 0);
    if (cutter_->number_of(taken_) < unleapt) return;
    may_leap_ = false;
    if (!cutter_->is_far_from(share().begin)) return;
    // Progress follows the place in the file, also where the leap fails and bytes are read again.
    const uint64_t at_file_start = bytes_read_ - cutter_->read_up_to();
    const std::optional<Cutter::Leap> leap = cutter_->leap_towards(share().begin);
    bytes_read_ = at_file_start + cutter_->read_up_to();
    if (!leap) return;
    cutter_->count_on(
        gaps_.emplace_back([this, file = file_, leap] { return count(file, *leap); }));
  }

  uint64_t count(size_t file, const Cutter::Leap& leap) const {
    uint64_t bytes_read = 0;
    Cutter cutter(opener_(input_, file, bytes_read), framing_, input_.compression.has_value(),
                  Cutter::Trailer::NotReached);
    cutter.seek(leap.from, leap.to);
    uint64_t records = 0;
    while (cutter.advance()) records += cutter.ready();
    return records;
  }

  // How many of the records that are ready and not yet taken begin before the offset.
  size_t count_before(uint64_t offset) const {
    size_t low = taken_;
    size_t high = cutter_->ready();
    if (cutter_->offset_of(low) >= offset) return 0;
    if (cutter_->offset_of(high - 1) < offset) return high - taken_;
    while (low < high) {
      const size_t middle = low + (high - low) / 2;
      if (cutter_->offset_of(middle) < offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low - taken_;
  }

  const Batch* deliver(Stretch stretch) {
    batch_ = cutter_->batch(taken_, std::min(stretch.count, kMaxBatchRecords));
    batch_.file = file_;
    batch_.is_context = stretch.role != Role::Ours;
    if (format_of(framing_) == RecordFormat::Text) {
      if (!padder_) padder_.emplace(framing_.longest, framing_.ebcdic);
      padder_->pad(batch_);
    }
    taken_ += batch_.size();
    return &batch_;
  }

  // Ends a task of plain fixed records without reading them, and counts those that were left.
  uint64_t skip_fixed() {
    const uint64_t next =
        std::max(cutter_->number_of(taken_), fixed_position(share().begin, framing_).number);
    const uint64_t end = fixed_position(task_->end, framing_).number;
    task_.reset();
    return end - std::min(end, next);
  }

  Input input_;
  Framing framing_;
  std::vector<Share> shares_;
  std::unique_ptr<Dispatcher> dispatcher_;
  Opener opener_;
  uint64_t bytes_read_ = 0;
  uint64_t bytes_total_ = 0;

  size_t file_ = 0;
  std::optional<Cutter> cutter_;
  std::optional<Task> task_;
  size_t taken_ = 0;  // of the cutter's ready records
  bool may_leap_ = false;
  std::deque<Gap> gaps_;
  std::optional<Padder> padder_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Reader> open_dispatched_reader(Input input, Framing framing,
                                               std::unique_ptr<Dispatcher> dispatcher) {
  auto shares = plan_shares(input, framing);
  return std::make_unique<TaskReader>(std::move(input), std::move(framing), std::move(shares),
                                      std::move(dispatcher), open_source);
}

std::unique_ptr<Reader> open_reader(Input input, Framing framing, SharedCursor* cursor) {
  std::unique_ptr<Dispatcher> dispatcher =
      cursor != nullptr ? make_parallel_dispatcher(*cursor, !input.needs_history)
                        : std::make_unique<SerialDispatcher>();
  return open_dispatched_reader(std::move(input), std::move(framing), std::move(dispatcher));
}

std::unique_ptr<Reader> open_head_reader(Head head, Framing framing) {
  Share everything;
  everything.access = Access::Stream;
  return std::make_unique<TaskReader>(
      Input{}, std::move(framing), std::vector{everything}, std::make_unique<SerialDispatcher>(),
      [head = std::move(head)](const Input&, size_t, uint64_t&) mutable {
        return open_memory(std::move(head));
      });
}

}  // namespace cobol_fdw::records
