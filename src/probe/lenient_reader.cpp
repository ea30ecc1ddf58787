#include "cobol_fdw/probe/lenient_reader.hpp"

#include <algorithm>

namespace cobol_fdw::probe {
namespace {

using storage::ByteSource;

// A decompressor hands over what it has before it reads more, if its source has no size.
class Unsized final : public ByteSource {
 public:
  explicit Unsized(std::unique_ptr<ByteSource> source)
      : ByteSource(source->name()), source_(std::move(source)) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    return source_->read(offset, into);
  }
  void report_failure() override { source_->report_failure(); }

 private:
  std::unique_ptr<ByteSource> source_;
};

// The bytes that come before a decompressor's error.
class Salvaged final : public ByteSource {
 public:
  Salvaged(std::unique_ptr<ByteSource> source, HeldError& error)
      : ByteSource(source->name()), source_(std::move(source)), error_(error) {}

  size_t read(uint64_t offset, std::span<uint8_t> into) override {
    try {
      return error_ ? 0 : source_->read(offset, into);
    } catch (const Error& error) {
      if (error.kind != ErrorKind::Framing) throw;
      error_.hold_current();
      return 0;
    }
  }
  bool is_prefix() const override { return static_cast<bool>(error_); }

 private:
  std::unique_ptr<ByteSource> source_;
  HeldError& error_;
};

// A storage whose compressed objects end where they are damaged.
class SalvagingStorage final : public storage::Storage {
 public:
  SalvagingStorage(std::shared_ptr<const Storage> inner, Compression method, HeldError& error)
      : inner_(std::move(inner)), method_(method), error_(error) {}

  Abilities abilities() const override {
    Abilities abilities = inner_->abilities();
    abilities.can_seek = false;
    return abilities;
  }
  std::vector<storage::Object> list(const std::string& pattern) const override {
    return inner_->list(pattern);
  }
  std::unique_ptr<ByteSource> open(const storage::Object& object,
                                   uint64_t& bytes_read) const override {
    auto compressed = std::make_unique<Unsized>(inner_->open(object, bytes_read));
    return std::make_unique<Salvaged>(storage::decompress(std::move(compressed), method_), error_);
  }

 private:
  std::shared_ptr<const Storage> inner_;
  Compression method_;
  HeldError& error_;
};

records::Framing without_checks(records::Framing framing) {
  RecordOptions& options = framing.options;
  options.format = format_of(framing);
  if (is_plainly_fixed(framing)) {
    // Computed records need not add up to the file's size.
    options.format = RecordFormat::Computed;
    framing.measure = [length = size_t{framing.longest}](const records::Remainder& rest) {
      return std::min(length, rest.bytes.size());
    };
  }
  options.line_escape = options.line_escape.value_or(LineEscape::None);
  framing.is_unexpected_ascii = nullptr;
  framing.expected.lengths_with_descriptor.clear();
  return framing;
}

}  // namespace

LenientReader::LenientReader(records::Input input, const records::Framing& framing)
    : input_(std::move(input)),
      framing_(without_checks(framing)),
      is_fixed_(is_plainly_fixed(framing) && framing.longest > 0) {
  const Compression method = input_.compression_of(input_.files.front());
  if (method != Compression::None) {
    input_.storage =
        std::make_shared<SalvagingStorage>(input_.storage, method, decompression_error_);
  }
  input_.compression = Compression::None;
  reader_.emplace(input_, 0, framing_, records::FileReader::Trailer::HeldBack, bytes_read_);
  reader_->seek({framing_.options.header_bytes}, records::kEndOfFile);

  if (is_fixed_ && input_.is_plain(input_.files.front())) {
    known_count_ = reader_->cutter().window().data_size().value_or(0) / framing_.longest;
  }
  if (format_of(framing_) == RecordFormat::Text) padder_.emplace(framing_.longest, framing_.ebcdic);
}

void LenientReader::seek(uint64_t number) {
  next_number_ = std::min(number, known_count_.value());
  taken_ = 0;
  reader_->seek({framing_.options.header_bytes + next_number_ * framing_.longest, next_number_},
                records::kEndOfFile);
}

const records::Batch* LenientReader::next(uint64_t most) {
  if (taken_ == reader_->ready()) {
    taken_ = 0;
    if (!reader_->advance()) {
      decompression_error_.throw_if_held();
      return nullptr;
    }
  }
  batch_ = reader_->batch(
      taken_, std::min<uint64_t>({most, reader_->ready() - taken_, records::kMaxBatchRecords}));
  if (padder_) padder_->pad(batch_);
  taken_ += batch_.size();
  next_number_ += batch_.size();
  return &batch_;
}

}  // namespace cobol_fdw::probe
