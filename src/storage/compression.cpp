#include "cobol_fdw/storage/compression.hpp"

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::storage {
namespace {

using Room = std::span<uint8_t>;

constexpr size_t kInputBytes = size_t{128} << 10;
// zstd needs as much memory as the window that the compressor chose, so that is held to 128 MiB.
constexpr int kMaxZstdWindowLog = 27;
constexpr int kWithGzipHeader = 16;

// Reads one member after another. The libraries verify each one's checksum, if it has one.
class Decompressor : public ByteSource {
 public:
  size_t read(uint64_t /*offset*/, Room into) final {
    Room room = into;
    while (!room.empty()) {
      check_interrupts();
      if (input_.empty() && !has_more_output_) {
        // A program may stall, so what it has sent is handed over before waiting for more.
        if (room.size() < into.size() && !source_->size()) break;
        if (!refill()) break;
      }
      if (!in_member_ && skip_padding()) continue;
      in_member_ = !decode(input_, room);
      has_more_output_ = in_member_ && room.empty();
    }
    return into.size() - room.size();
  }

  void report_failure() final { source_->report_failure(); }

  uint64_t* padding = nullptr;

 protected:
  Decompressor(std::unique_ptr<ByteSource> source, std::string_view method)
      : ByteSource(source->name()),
        source_(std::move(source)),
        method_(method),
        buffer_(std::min<uint64_t>(kInputBytes, source_->size().value_or(kInputBytes))) {}

  // Advances both spans. It returns true at the end of a member, and is then ready for the next.
  virtual bool decode(Room& input, Room& output) = 0;

  Error corrupt(std::string_view reason) {
    report_failure();
    return Error(ErrorKind::Framing, concat("invalid ", method_, " data in ", name()))
        .with_detail(concat("Decompression failed: ", reason, "."))
        .with_hint(concat("The data is corrupt, was transferred in text mode, or is not ", method_,
                          " data; the option \"compression\" names the method."));
  }

 private:
  bool refill() {
    input_ = Room(buffer_).first(source_->read(offset_, buffer_));
    offset_ += input_.size();
    // Even no data compresses to some bytes, so an empty file is what a failed transfer left.
    if (input_.empty() && (in_member_ || offset_ == 0)) {
      throw Error(ErrorKind::Framing, concat("truncated ", method_, " data in ", name()))
          .with_detail(
              concat("The compressed data breaks off after ", count_of(offset_, "byte"), "."))
          .with_hint("Transfer the file again, in binary mode.");
    }
    return !input_.empty();
  }

  // Tapes and fixed-length data sets fill their last block with zeros.
  bool skip_padding() {
    const bool follows_member = offset_ > input_.size();
    in_padding_ = in_padding_ || (follows_member && input_.front() == 0);
    if (!in_padding_) return false;
    if (std::any_of(input_.begin(), input_.end(), [](uint8_t byte) { return byte != 0; })) {
      throw corrupt("stray bytes follow a member");
    }
    if (padding != nullptr) *padding += input_.size();
    input_ = {};
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  std::string_view method_;
  std::vector<uint8_t> buffer_;
  Room input_;
  uint64_t offset_ = 0;
  bool in_member_ = false;
  bool in_padding_ = false;
  bool has_more_output_ = false;
};

// zlib and libbz2 give their streams the same fields. Their counts have 32 bits, which is ample:
// no read is much longer than the longest record.
template <typename Stream, typename Step>
int advance(Stream& stream, Room& input, Room& output, Step step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_out)>(input.data());
  stream.avail_in = static_cast<unsigned>(input.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(output.data());
  stream.avail_out = static_cast<unsigned>(output.size());
  const int status = step(&stream);
  input = input.last(stream.avail_in);
  output = output.last(stream.avail_out);
  return status;
}

class Gzip final : public Decompressor {
 public:
  explicit Gzip(std::unique_ptr<ByteSource> source) : Decompressor(std::move(source), "gzip") {
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  bool decode(Room& input, Room& output) override {
    const int status =
        advance(stream_, input, output, [](z_stream* s) { return inflate(s, Z_NO_FLUSH); });
    if (status == Z_OK || status == Z_BUF_ERROR) return false;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_STREAM_END) {
      throw corrupt(stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    inflateReset(&stream_);
    return true;
  }

  z_stream stream_{};
};

class Bzip2 final : public Decompressor {
 public:
  explicit Bzip2(std::unique_ptr<ByteSource> source) : Decompressor(std::move(source), "bzip2") {
    begin_member();
  }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  void begin_member() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  bool decode(Room& input, Room& output) override {
    const int status = advance(stream_, input, output, BZ2_bzDecompress);
    if (status == BZ_OK) return false;
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status == BZ_DATA_ERROR_MAGIC) throw corrupt("incorrect header");
    if (status != BZ_STREAM_END) throw corrupt("integrity check failed");
    BZ2_bzDecompressEnd(&stream_);
    begin_member();
    return true;
  }

  bz_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  explicit Zstd(std::unique_ptr<ByteSource> source)
      : Decompressor(std::move(source), "zstd"), context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kMaxZstdWindowLog);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

 private:
  bool decode(Room& input, Room& output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &to, &from);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error:
        break;
      case ZSTD_error_memory_allocation:
        throw std::bad_alloc();
      case ZSTD_error_frameParameter_windowTooLarge:
        throw Error(ErrorKind::LimitExceeded, concat("zstd window of ", name(), " is too large"))
            .with_detail(concat("The limit is ", 1 << (kMaxZstdWindowLog - 20), " MiB."))
            .with_hint(concat("Compress the file with --long=", kMaxZstdWindowLog, " or less."));
      default:
        throw corrupt(to_lower(ZSTD_getErrorName(result)));
    }
    input = input.subspan(from.pos);
    output = output.subspan(to.pos);
    return result == 0;
  }

  ZSTD_DCtx* context_;
};

class Uncompressed final : public Compressor {
 public:
  explicit Uncompressed(Sink sink) : sink_(std::move(sink)) {}

  void write(Bytes bytes) override { sink_(bytes); }
  void finish() override {}

 private:
  Sink sink_;
};

class StreamCompressor : public Compressor {
 public:
  explicit StreamCompressor(Sink sink) : sink_(std::move(sink)), buffer_(kInputBytes) {}

  void write(Bytes bytes) final {
    // The libraries do not write to their input, although two of them ask for the right.
    Room input(const_cast<uint8_t*>(bytes.data()), bytes.size());
    while (!input.empty()) step(input, false);
  }

  void finish() final {
    Room none;
    while (!step(none, true)) {
    }
  }

 protected:
  // Advances both spans. It returns true once the member has been ended.
  virtual bool encode(Room& input, Room& output, bool ends) = 0;

 private:
  bool step(Room& input, bool ends) {
    check_interrupts();
    Room output = buffer_;
    const bool has_ended = encode(input, output, ends);
    sink_(Bytes(buffer_).first(buffer_.size() - output.size()));
    return has_ended;
  }

  Sink sink_;
  std::vector<uint8_t> buffer_;
};

class GzipCompressor final : public StreamCompressor {
 public:
  explicit GzipCompressor(Sink sink) : StreamCompressor(std::move(sink)) {
    constexpr int kUsualMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kWithGzipHeader,
                     kUsualMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  ~GzipCompressor() override { deflateEnd(&stream_); }

 private:
  bool encode(Room& input, Room& output, bool ends) override {
    return advance(stream_, input, output, [=](z_stream* s) {
             return deflate(s, ends ? Z_FINISH : Z_NO_FLUSH);
           }) == Z_STREAM_END;
  }

  z_stream stream_{};
};

class Bzip2Compressor final : public StreamCompressor {
 public:
  explicit Bzip2Compressor(Sink sink) : StreamCompressor(std::move(sink)) {
    constexpr int kUsualBlockSize = 9;
    if (BZ2_bzCompressInit(&stream_, kUsualBlockSize, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Compressor() override { BZ2_bzCompressEnd(&stream_); }

 private:
  bool encode(Room& input, Room& output, bool ends) override {
    return advance(stream_, input, output, [=](bz_stream* s) {
             return BZ2_bzCompress(s, ends ? BZ_FINISH : BZ_RUN);
           }) == BZ_STREAM_END;
  }

  bz_stream stream_{};
};

class ZstdCompressor final : public StreamCompressor {
 public:
  explicit ZstdCompressor(Sink sink)
      : StreamCompressor(std::move(sink)), context_(ZSTD_createCCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdCompressor() override { ZSTD_freeCCtx(context_); }

 private:
  bool encode(Room& input, Room& output, bool ends) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t left =
        ZSTD_compressStream2(context_, &to, &from, ends ? ZSTD_e_end : ZSTD_e_continue);
    // Any bytes can be compressed, so only memory can be lacking.
    if (ZSTD_isError(left) != 0) throw std::bad_alloc();
    input = input.subspan(from.pos);
    output = output.subspan(to.pos);
    return ends && left == 0;
  }

  ZSTD_CCtx* context_;
};

}  // namespace

Compression compression_of(const std::string& name, std::optional<Compression> option) {
  if (option) return *option;
  const std::string lower = to_lower(name);
  if (lower.ends_with(".gz") || lower.ends_with(".gzip")) return Compression::Gzip;
  if (lower.ends_with(".bz2") || lower.ends_with(".bzip2")) return Compression::Bzip2;
  if (lower.ends_with(".zst") || lower.ends_with(".zstd")) return Compression::Zstd;
  return Compression::None;
}

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       uint64_t* padding) {
  std::unique_ptr<Decompressor> decompressor;
  switch (compression) {
    case Compression::Gzip:
      decompressor = std::make_unique<Gzip>(std::move(source));
      break;
    case Compression::Bzip2:
      decompressor = std::make_unique<Bzip2>(std::move(source));
      break;
    case Compression::Zstd:
      decompressor = std::make_unique<Zstd>(std::move(source));
      break;
    case Compression::None:
      return source;
  }
  decompressor->padding = padding;
  return decompressor;
}

std::unique_ptr<Compressor> make_compressor(Compression compression, Compressor::Sink sink) {
  switch (compression) {
    case Compression::Gzip:
      return std::make_unique<GzipCompressor>(std::move(sink));
    case Compression::Bzip2:
      return std::make_unique<Bzip2Compressor>(std::move(sink));
    case Compression::Zstd:
      return std::make_unique<ZstdCompressor>(std::move(sink));
    case Compression::None:
      break;
  }
  return std::make_unique<Uncompressed>(std::move(sink));
}

}  // namespace cobol_fdw::storage
