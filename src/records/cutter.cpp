#include "cobol_fdw/records/cutter.hpp"

#include <cassert>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/records/inspection.hpp"

namespace cobol_fdw::records {

Cutter::Cutter(std::unique_ptr<storage::ByteSource> source, const Framing& framing,
               bool compression_is_set)
    : framing_(framing),
      window_(std::move(source), framing.options),
      framer_(inspect(window_, framing, compression_is_set)) {}

void Cutter::restart(Boundary from) {
  index_.drop(size(), 0);
  boundary_ = from;
}

void Cutter::cut(uint64_t stop) {
  assert(window_.begin() <= boundary_.offset && boundary_.offset <= window_.end());
  check_interrupts();
  try {
    framer_->frame(window_.span(), stop, boundary_, index_);
  } catch (const Error&) {
    fault_.hold_current();
  }
}

// Long remnants and trailers get longer reads, or going over them again would take quadratic time.
bool Cutter::read_more(uint64_t stop) {
  const size_t remnant = window_.end() - boundary_.offset;
  const size_t held = stop == kEndOfFile ? boundary_.offset - window_.begin() : 0;
  const size_t kept = remnant + held;
  const size_t least = kept < kChunkBytes ? 1 : kept / 4;
  const uint64_t wanted = stop > window_.end() ? stop - window_.end() : remnant + kOverlapBytes;
  const size_t most = std::max<uint64_t>(least, std::min<uint64_t>(wanted, chunk_));
  chunk_ = std::min(2 * chunk_, kChunkBytes);
  return window_.extend(least, most);
}

void Cutter::drop(size_t count) {
  const bool keeps_some = count < size();
  const uint64_t begin = keeps_some ? offset_of(count) : boundary_.offset;
  index_.drop(count, keeps_some ? index_.start(count) : 0);
  window_.move_to(begin);
}

void Cutter::throw_if_faulty() try { fault_.throw_if_held(); } catch (const Error& fault) {
  const Boundary where{boundary_.offset, RecordNumber{boundary_.number, unread}.value()};
  throw locate_fault(fault, window_, where, framing_);
}

bool Cutter::has_cut_all() const {
  return !fault_ && window_.is_final() && boundary_.offset == window_.end();
}

Batch Cutter::batch(size_t first, size_t count) {
  Batch batch = index_.batch(window_.span(), first, count);
  batch.first_number = {number_of(first), unread};
  return batch;
}

}  // namespace cobol_fdw::records
