#include "cobol_fdw/records/cutter.hpp"

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/records/inspection.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kFirstChunkBytes = size_t{32} << 10;
// Read past the end of a range, in the hope of completing its last record.
constexpr size_t kOverlapBytes = 2048;
// Where a boundary is looked for, before the place that a leap aims at.
constexpr size_t kLandingBytes = 2 * kChunkBytes;
constexpr size_t kMaxHeldRecords = 500'000;

}  // namespace

Cutter::Cutter(std::unique_ptr<ByteSource> source, const Framing& framing, bool compression_is_set,
               Trailer trailer)
    : framing_(framing),
      holds_back_(trailer == Trailer::HeldBack &&
                  (framing.options.trailer_records > 0 || framing.marks_ends)),
      window_(std::move(source), framing.options),
      framer_(inspect(window_, framing, compression_is_set)),
      position_(first_position()),
      chunk_(kFirstChunkBytes) {}

void Cutter::seek(Position from, uint64_t stop) {
  clear();
  position_ = from;
  stop_ = holds_back_ ? kEndOfFile : stop;
}

bool Cutter::advance() {
  while (!is_done_) {
    drop_ready();
    cut(stop_);
    ready_ = before_trailer();
    is_done_ = fault_ || position_.offset >= stop_;
    if (ready_ > 0) return true;
    check_trailer_size(0);
    is_done_ = is_done_ || !read_more(stop_);
  }
  ready_ = 0;
  if (!fault_) return false;
  const Position place{position_.offset, RecordNumber{position_.number, gap_}.value()};
  throw locate_fault(*fault_, window_, place, framing_);
}

bool Cutter::is_far_from(uint64_t offset) const {
  return !fault_ && offset > window_.end() + kLandingBytes;
}

std::optional<Cutter::Leap> Cutter::leap_towards(uint64_t offset) {
  const uint64_t landing = offset - kLandingBytes;
  clear();
  window_.jump_to(landing);
  std::optional<size_t> boundary;
  while (!boundary && window_.end() < offset && window_.extend(kChunkBytes, kChunkBytes)) {
    boundary = framer_->find_boundary(window_.view());
  }
  if (!boundary) {
    window_.jump_to(position_.offset);
    return std::nullopt;
  }
  const Leap leap{position_, landing + *boundary};
  position_ = {leap.to, position_.number};
  return leap;
}

void Cutter::load_range(uint64_t begin, uint64_t stop) {
  clear();
  stop_ = stop;
  is_done_ = true;
  // Nothing in view can be kept, since looking past the last range may have joined segments.
  window_.jump_to(begin);
  const size_t size = std::min<uint64_t>(stop - begin, kChunkBytes) + kOverlapBytes;
  window_.extend(size, size);
}

Position Cutter::cut_range(Position from) {
  position_ = from;
  // A long record may cover the whole range, or a fault have kept the boundary from reaching it.
  if (from.offset >= stop_) return from;
  if (from.offset < window_.begin() || from.offset > window_.end()) window_.move_to(from.offset);
  do {
    cut(stop_);
  } while (!fault_ && position_.offset < stop_ && read_more(stop_));
  ready_ = run_.size();
  return position_;
}

void Cutter::look_past_range() {
  while (before_trailer() < ready_ && !fault_) {
    cut(kEndOfFile);
    if (before_trailer() >= ready_) return;
    check_trailer_size(before_trailer());
    if (!read_more(kEndOfFile)) break;
  }
  ready_ = std::min(ready_, before_trailer());
}

Batch Cutter::batch(size_t first, size_t count) {
  Batch batch = run_.batch(window_.view(), first, count);
  batch.first_number = {number_of(first), gap_};
  if (framing_.marks_ends) {
    batch.opens_file = number_of(first) == framing_.options.header_records;
    batch.closes_file = is_last(first + count - 1);
  }
  return batch;
}

void Cutter::clear() {
  run_.drop(run_.size(), 0);
  ready_ = 0;
  is_done_ = false;
}

void Cutter::drop_ready() {
  const bool keeps_some = ready_ < run_.size();
  const uint64_t begin = keeps_some ? offset_of(ready_) : position_.offset;
  run_.drop(ready_, keeps_some ? run_.start(ready_) : 0);
  ready_ = 0;
  window_.move_to(begin);
}

void Cutter::cut(uint64_t stop) {
  check_interrupts();
  try {
    framer_->frame(window_.view(), stop, position_, run_);
  } catch (const Error& fault) {
    fault_ = fault;
  }
}

// Long remnants and trailers get longer reads, or going over them again would take quadratic time.
bool Cutter::read_more(uint64_t stop) {
  const size_t remnant = window_.end() - position_.offset;
  const size_t held = stop == kEndOfFile ? position_.offset - window_.begin() : 0;
  const size_t kept = remnant + held;
  const size_t least = kept < kChunkBytes ? 1 : kept / 4;
  const uint64_t wanted = stop > window_.end() ? stop - window_.end() : remnant + kOverlapBytes;
  const size_t most = std::max<uint64_t>(least, std::min<uint64_t>(wanted, chunk_));
  chunk_ = std::min(2 * chunk_, kChunkBytes);
  return window_.extend(least, most);
}

bool Cutter::has_cut_all() const {
  return !fault_ && window_.is_final() && position_.offset == window_.end();
}

size_t Cutter::before_trailer() const {
  if (!holds_back_) return run_.size();
  const bool last_is_in_doubt = framing_.marks_ends && !fault_ && !has_cut_all();
  const uint64_t held = framing_.options.trailer_records + (last_is_in_doubt ? 1 : 0);
  return run_.size() - std::min<uint64_t>(run_.size(), held);
}

// Only fixed records of a plain file are delivered without the trailer being held back.
bool Cutter::is_last(size_t i) const {
  if (holds_back_) return has_cut_all() && i + 1 == before_trailer();
  const uint64_t records = window_.data_size().value_or(0) / framing_.longest;
  return number_of(i) + 1 + framing_.options.trailer_records == records;
}

void Cutter::check_trailer_size(size_t first) const {
  if (run_.size() == first) return;
  if (run_.size() - first <= kMaxHeldRecords &&
      position_.offset - offset_of(first) <= kMaxRecordBytes) {
    return;
  }
  throw Error(ErrorKind::LimitExceeded,
              concat("trailer_records is too large for ", window_.source().name()))
      .with_detail(concat("A trailer is held in memory, up to ", kMaxRecordBytes >> 20, " MiB and ",
                          kMaxHeldRecords, " records."));
}

}  // namespace cobol_fdw::records
