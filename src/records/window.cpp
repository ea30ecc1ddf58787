#include "cobol_fdw/records/window.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kFirstBytes = size_t{128} << 10;

}  // namespace

Window::Window(std::unique_ptr<storage::ByteSource> source, const RecordOptions& options)
    : source_(std::move(source)),
      header_(options.header_bytes),
      trailer_(options.trailer_bytes),
      buffer_(kSlackBytes) {
  if (const auto size = source_->size()) {
    check_size(*size);
    begin_ = header_;
    limit_ = *size == 0 ? header_ : *size - trailer_;
    return;
  }
  if (trailer_ > kMaxRecordBytes) {
    throw Error(ErrorKind::LimitExceeded,
                concat("trailer_bytes is too large for ", source_->name()))
        .with_detail(concat("For compressed data and a program's output, the limit is ",
                            kMaxRecordBytes >> 20, " MiB."));
  }
  withheld_ = trailer_;
  skip_header();
}

std::optional<uint64_t> Window::data_size() const {
  if (limit_) return *limit_ - header_;
  if (is_final()) return end() - header_;
  return std::nullopt;
}

void Window::move_to(uint64_t offset) {
  if (offset == begin_) return;
  if (offset < begin_ || offset > begin_ + filled_) return jump_to(offset);
  filled_ -= offset - begin_;
  const uint8_t* kept = data() + (offset - begin_);
  begin_ = offset;
  std::memmove(data(), kept, filled_);
}

void Window::jump_to(uint64_t offset) {
  assert(limit_);
  begin_ = offset;
  filled_ = 0;
  is_exhausted_ = false;
}

bool Window::extend(size_t least, size_t most) {
  if (is_exhausted_ || is_final()) return false;
  const uint64_t enough = end() + least;
  const uint64_t utmost = std::min(end() + most, limit_.value_or(UINT64_MAX));
  while (end() < std::min(enough, utmost) && !is_exhausted_) {
    const size_t count = read(utmost + withheld_ - (begin_ + filled_));
    if (!limit_) {
      const size_t kept = std::min(count, kFirstBytes - first_bytes_.size());
      first_bytes_ += as_text({data() + filled_ - count, kept});
    }
  }
  return true;
}

std::string Window::first_bytes() {
  if (!limit_) return first_bytes_.substr(0, end() - header_);
  std::vector<uint8_t> bytes(std::min<uint64_t>(kFirstBytes, *limit_ - header_));
  if (!bytes.empty()) bytes.resize(source_->read(header_, bytes));
  return std::string(as_text(bytes));
}

bool Window::is_final() const {
  return limit_ ? end() >= *limit_ : is_exhausted_ && !source_->is_prefix();
}

void Window::make_room(size_t bytes) {
  if (bytes + kSlackBytes <= buffer_.size()) return;
  // Reads that have grown this far go on to whole chunks.
  if (bytes > kChunkBytes / 4) bytes = std::max(bytes, kChunkBytes);
  const uint8_t* const kept = data();
  // A little to spare saves growing for each longer remnant; doubling would waste megabytes.
  const auto old = std::exchange(buffer_, std::vector<uint8_t>(bytes + bytes / 8 + kSlackBytes));
  std::copy_n(kept, filled_, data());
}

size_t Window::read(size_t most) {
  make_room(filled_ + most);
  assert(data() + filled_ + most + kBufferMargin <= buffer_.data() + buffer_.size());
  const size_t count = source_->read(begin_ + filled_, {data() + filled_, most});
  filled_ += count;
  is_exhausted_ = count == 0;
  if (is_exhausted_ && !source_->is_prefix()) check_size(begin_ + filled_);
  return count;
}

void Window::skip_header() {
  while (begin_ < header_ && !is_exhausted_) {
    begin_ += read(std::min<uint64_t>(header_ - begin_, kChunkBytes));
    filled_ = 0;
  }
  begin_ = header_;
}

void Window::check_size(uint64_t size) const {
  if (size == 0 || (size >= header_ && size - header_ >= trailer_)) return;
  throw Error(ErrorKind::Framing,
              concat(source_->name(), " is shorter than its header and trailer"))
      .with_detail(concat("It has ", count_of(size, "byte"), ", while header_bytes is ", header_,
                          " and trailer_bytes is ", trailer_, "."));
}

}  // namespace cobol_fdw::records
