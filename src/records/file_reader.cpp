#include "cobol_fdw/records/file_reader.hpp"

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::records {

FileReader::FileReader(const Input& input, size_t file, const Framing& framing, Trailer trailer,
                       uint64_t& bytes_read)
    : framing_(framing),
      holds_back_(trailer == Trailer::HeldBack &&
                  (framing.options.trailer_records > 0 || framing.marks_ends)),
      cutter_(decompress(input.storage->open(input.files[file], bytes_read),
                         input.compression_of(input.files[file])),
              framing, input.compression.has_value()) {}

void FileReader::seek(Boundary from, uint64_t stop) {
  cutter_.restart(from);
  ready_ = 0;
  stop_ = holds_back_ ? kEndOfFile : stop;
  is_done_ = false;
}

bool FileReader::advance() {
  while (!is_done_) {
    cutter_.drop(ready_);
    cutter_.cut(stop_);
    ready_ = before_trailer();
    is_done_ = cutter_.has_fault() || cutter_.boundary().offset >= stop_;
    if (ready_ > 0) return true;
    check_trailer_size(0);
    is_done_ = is_done_ || !cutter_.read_more(stop_);
  }
  ready_ = 0;
  cutter_.throw_if_faulty();
  return false;
}

// Only the cutting needs the turn, so the reading before it and the look at the trailer after it
// keep no other process waiting.
void FileReader::read_in_turn(const Assignment& range) {
  stop_ = range.end;
  is_done_ = true;
  // No bytes can be kept, since looking past the last range may have joined segments among them.
  cutter_.window().jump_to(range.begin);
  const uint64_t end = std::min(range.end, cutter_.window().source().size().value());
  const size_t size = end - range.begin + kOverlapBytes;
  cutter_.window().extend(size, size);
  range.take_turn([this](Boundary from) { return cut_range(from); });
  ready_ = cutter_.size();
  look_past_range();
}

Boundary FileReader::cut_range(Boundary from) {
  cutter_.restart(from);
  // A long record may cover the whole range, or a fault may have kept the boundary from reaching
  // it.
  if (from.offset >= stop_) return from;
  Window& window = cutter_.window();
  if (from.offset < window.begin() || from.offset > window.end()) window.move_to(from.offset);
  do {
    cutter_.cut(stop_);
  } while (!cutter_.has_fault() && cutter_.boundary().offset < stop_ && cutter_.read_more(stop_));
  return cutter_.boundary();
}

// Cuts enough records after the range to tell which of its own belong to the trailer.
void FileReader::look_past_range() {
  while (before_trailer() < ready_ && !cutter_.has_fault()) {
    cutter_.cut(kEndOfFile);
    if (before_trailer() >= ready_) return;
    check_trailer_size(before_trailer());
    if (!cutter_.read_more(kEndOfFile)) break;
  }
  ready_ = std::min(ready_, before_trailer());
}

Batch FileReader::batch(size_t first, size_t count) {
  Batch batch = cutter_.batch(first, count);
  if (framing_.marks_ends) {
    batch.opens_file = cutter_.number_of(first) == framing_.options.header_records;
    batch.closes_file = is_last(first + count - 1);
  }
  return batch;
}

size_t FileReader::before_trailer() const {
  if (!holds_back_) return cutter_.size();
  const bool last_is_in_doubt =
      framing_.marks_ends && !cutter_.has_fault() && !cutter_.has_cut_all();
  const uint64_t held = framing_.options.trailer_records + (last_is_in_doubt ? 1 : 0);
  return cutter_.size() - std::min<uint64_t>(cutter_.size(), held);
}

// Only fixed records of a plain file are delivered without the trailer being held back.
bool FileReader::is_last(size_t i) const {
  if (holds_back_) return cutter_.has_cut_all() && i + 1 == before_trailer();
  const uint64_t records = cutter_.window().data_size().value_or(0) / framing_.longest;
  return cutter_.number_of(i) + 1 + framing_.options.trailer_records == records;
}

void FileReader::check_trailer_size(size_t first) const {
  constexpr size_t kMaxHeldRecords = 500'000;
  const size_t held = cutter_.size() - first;
  if (held == 0 || (held <= kMaxHeldRecords &&
                    cutter_.boundary().offset - cutter_.offset_of(first) <= kMaxRecordBytes)) {
    return;
  }
  throw Error(ErrorKind::LimitExceeded,
              concat("trailer_records is too large for ", cutter_.window().source().name()))
      .with_detail(concat("A trailer is held in memory, up to ", kMaxRecordBytes >> 20, " MiB and ",
                          kMaxHeldRecords, " records."));
}

}  // namespace cobol_fdw::records
