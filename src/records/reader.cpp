#include "cobol_fdw/records/reader.hpp"

#include <deque>

#include "cobol_fdw/records/jump.hpp"
#include "cobol_fdw/records/padder.hpp"

namespace cobol_fdw::records {
namespace {

using Kind = FilePart::Kind;
using Trailer = FileReader::Trailer;

class SerialAssigner final : public Assigner {
 public:
  std::optional<Assignment> next(const std::vector<FilePart>& parts) override {
    while (file_ < parts.size() && parts[file_].kind == Kind::None) ++file_;
    if (file_ == parts.size()) return std::nullopt;
    const size_t file = file_++;
    return Assignment{.file = file,
                      .begin = parts[file].read_begin,
                      .end = parts[file].end,
                      .may_stop_early = true};
  }

 private:
  size_t file_ = 0;
};

// Has a FileReader read each assignment, and delivers the records that belong to the slice.
class SliceReader final : public Reader {
 public:
  SliceReader(Input input, Framing framing, std::unique_ptr<Assigner> assigner)
      : input_(std::move(input)),
        framing_(std::move(framing)),
        parts_(plan_parts(input_, framing_)),
        assigner_(std::move(assigner)) {
    for (const FilePart& part : parts_) bytes_total_ += part.read_end - part.read_begin;
  }

  const Batch* next() override {
    do {
      while (const auto records = next_records()) {
        if (records->owner == Owner::ThisSlice ||
            (records->owner == Owner::OtherSlice && input_.needs_history)) {
          return deliver(*records);
        }
        taken_ += records->count;
      }
    } while (begin_assignment());
    return nullptr;
  }

  uint64_t count_remaining() override {
    uint64_t count = 0;
    do {
      if (assignment_ && part().kind == Kind::Fixed) count += skip_fixed();
      while (const auto records = next_records()) {
        if (records->owner == Owner::ThisSlice) count += records->count;
        taken_ += records->count;
      }
    } while (begin_assignment());
    return count;
  }

  uint64_t bytes_read() const override { return bytes_read_; }
  uint64_t bytes_total() const override { return bytes_total_; }

 private:
  enum class Owner { Header, OtherSlice, ThisSlice };

  struct OwnedRecords {
    Owner owner;
    size_t count;
  };

  const FilePart& part() const { return parts_[file_]; }
  Cutter& cutter() { return reader_->cutter(); }

  bool begin_assignment() {
    check_interrupts();
    std::optional<Assignment> range = assigner_->next(parts_);
    if (!range || range->file != file_) reader_.reset();
    if (!range) {
      padder_.reset();
      return false;
    }
    file_ = range->file;
    const bool is_fixed = part().kind == Kind::Fixed;
    if (!reader_) {
      reader_.emplace(input_, file_, framing_, is_fixed ? Trailer::NotReached : Trailer::HeldBack,
                      bytes_read_);
    }

    cutter().window().source().expect(range->end, !range->may_stop_early);
    if (range->take_turn) {
      reader_->read_in_turn(*range);
    } else {
      const Boundary first{framing_.options.header_bytes};
      reader_->seek(is_fixed ? fixed_boundary(range->begin, framing_) : first, range->end);
    }
    // Workers pass every boundary on from the start, parents must all be seen, and numbering the
    // records after a jump takes a second reading.
    may_jump_ = part().kind == Kind::Chained && !range->take_turn && !input_.needs_history &&
                input_.storage->abilities().can_reread;
    assignment_ = std::move(range);
    taken_ = 0;
    return true;
  }

  // The next ready records that have one owner, or nothing once the assignment is finished.
  std::optional<OwnedRecords> next_records() {
    if (assignment_ && taken_ == reader_->ready()) {
      if (may_jump_) consider_jump();
      taken_ = 0;
      if (!reader_->advance()) assignment_.reset();
    }
    if (assignment_ && cutter().offset_of(taken_) >= part().end) assignment_.reset();
    if (!assignment_) return std::nullopt;

    const uint64_t number = cutter().number_of(taken_);
    const uint64_t header = framing_.options.header_records;
    const uint64_t ready = count_before(part().end);
    if (number < header) return OwnedRecords{Owner::Header, std::min(ready, header - number)};
    if (const size_t earlier = count_before(part().begin))
      return OwnedRecords{Owner::OtherSlice, earlier};
    const uint64_t at = number - header;
    const RecordRange ours = next_range_of(part().stream_slice, at);
    if (at < ours.begin) return OwnedRecords{Owner::OtherSlice, std::min(ready, ours.begin - at)};
    return OwnedRecords{Owner::ThisSlice, std::min(ready, ours.end - at)};
  }

  // A jump has to wait until the header, and any first record that must be marked, have been read.
  void consider_jump() {
    const uint64_t read_first = framing_.options.header_records + (framing_.marks_ends ? 1 : 0);
    if (cutter().number_of(taken_) < read_first) return;
    may_jump_ = false;
    // Progress follows the offset in the file, also where the jump fails and bytes are read again.
    const uint64_t at_file_start = bytes_read_ - cutter().window().end();
    const std::optional<Jump> jump = jump_towards(part(), *reader_);
    bytes_read_ = at_file_start + cutter().window().end();
    if (!jump) return;
    cutter().unread = &unread_.emplace_back([this, file = file_, jump = *jump] {
      uint64_t bytes_read = 0;
      FileReader reader(input_, file, framing_, Trailer::NotReached, bytes_read);
      return count_records(jump, reader);
    });
  }

  // How many of the records that are ready and not yet taken begin before the offset.
  size_t count_before(uint64_t offset) {
    const auto is_before = [&](size_t i) { return cutter().offset_of(i) < offset; };
    if (!is_before(taken_)) return 0;
    if (is_before(reader_->ready() - 1)) return reader_->ready() - taken_;
    size_t low = taken_;
    for (size_t high = reader_->ready() - 1; high - low > 1;) {
      const size_t middle = low + (high - low) / 2;
      (is_before(middle) ? low : high) = middle;
    }
    return low + 1 - taken_;
  }

  const Batch* deliver(OwnedRecords records) {
    batch_ = reader_->batch(taken_, std::min(records.count, kMaxBatchRecords));
    batch_.file = file_;
    batch_.is_context = records.owner != Owner::ThisSlice;
    if (format_of(framing_) == RecordFormat::Text) {
      if (!padder_) padder_.emplace(framing_.longest, framing_.ebcdic);
      padder_->pad(batch_);
    }
    taken_ += batch_.size();
    return &batch_;
  }

  // Ends an assignment of plain fixed records without reading them, and counts those that were
  // left.
  uint64_t skip_fixed() {
    const uint64_t next =
        std::max(cutter().number_of(taken_), fixed_boundary(part().begin, framing_).number);
    const uint64_t end = fixed_boundary(assignment_->end, framing_).number;
    assignment_.reset();
    return end - std::min(end, next);
  }

  Input input_;
  Framing framing_;
  std::vector<FilePart> parts_;
  std::unique_ptr<Assigner> assigner_;
  uint64_t bytes_read_ = 0;
  uint64_t bytes_total_ = 0;

  size_t file_ = 0;
  std::optional<FileReader> reader_;
  std::optional<Assignment> assignment_;
  size_t taken_ = 0;  // of the ready records
  bool may_jump_ = false;
  std::deque<UnreadRecords> unread_;
  std::optional<Padder> padder_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Reader> open_assigned_reader(Input input, Framing framing,
                                             std::unique_ptr<Assigner> assigner) {
  return std::make_unique<SliceReader>(std::move(input), std::move(framing), std::move(assigner));
}

std::unique_ptr<Reader> open_reader(Input input, Framing framing, SharedCursor* cursor) {
  const storage::Storage::Abilities abilities = input.storage->abilities();
  const uint64_t range_bytes = input.needs_history ? UINT64_MAX : abilities.read_bytes;
  std::unique_ptr<Assigner> assigner =
      cursor != nullptr ? make_parallel_assigner(*cursor, range_bytes, abilities.is_distant)
                        : std::make_unique<SerialAssigner>();
  return open_assigned_reader(std::move(input), std::move(framing), std::move(assigner));
}

std::unique_ptr<Reader> open_head_reader(storage::Head head, Framing framing) {
  return open_reader({storage::make_memory_storage(std::move(head)), {storage::Object{}}},
                     std::move(framing));
}

}  // namespace cobol_fdw::records
