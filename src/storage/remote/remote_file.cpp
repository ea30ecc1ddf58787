// Reading a remote file: which ranges to ask for, and proving that they are of one version.

#include <algorithm>
#include <deque>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/protocol.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Proof = Protocol::Proof;
using Room = std::span<uint8_t>;

// Receiving this much costs less than a request or a connection does.
constexpr uint64_t kFewBytes = uint64_t{128} << 10;
constexpr uint64_t kMinRangeBytes = uint64_t{512} << 10;
constexpr uint64_t kMaxRangeBytes = uint64_t{16} << 20;
// A range that is waiting for its turn receives no more than this.
constexpr size_t kMaxHeldBytes = size_t{8} << 20;
// A reader goes a little past the end that it expects, to complete a record.
constexpr uint64_t kSlackBytes = uint64_t{16} << 10;

class RemoteFile final : public ByteSource {
 public:
  RemoteFile(const Protocol& protocol, const Object& file, uint64_t& bytes_read)
      : ByteSource(concat("file ", quote(file.name))),
        protocol_(protocol),
        traits_(protocol.traits()),
        file_(file),
        path_(protocol.path_of(file.name)),
        end_(file.stamp.has_size ? file.stamp.size : kUnknownEnd),
        expected_end_(end_),
        retries_(protocol.site().options),
        bytes_read_(bytes_read) {
    if (traits_.has_coarse_versions) wait_until_settled();
  }

  ~RemoteFile() override {
    if (needs_proof_)
      UnprovenReads::note(protocol_.site().directory, protocol_.site().options, file_);
  }

  size_t read(uint64_t offset, Room into) override {
    const size_t repeated = read_again(offset, into);
    size_t filled = repeated;
    while (filled < into.size() && offset + filled < end_) {
      try {
        const size_t count = receive(offset + filled, into.subspan(filled));
        filled += count;
        consumed_ += count;
        retries_.note_progress(count);
      } catch (const Failure& failure) {
        pieces_.clear();
        const bool can_resume = consumed_ == 0 || has_version();
        if (can_resume && retries_.allow_another(failure)) continue;
        if (failure.nature == Failure::Nature::Missing)
          throw protocol_.missing(file_.name, failure.message);
        throw protocol_.explained(failure, "read file", file_.name);
      }
    }
    bytes_read_ += filled;
    if (ignores_ranges_ && filled > repeated)
      remember(offset + repeated, into.first(filled).subspan(repeated));
    return filled;
  }

  std::optional<uint64_t> size() const override {
    return file_.stamp.is_stream ? std::nullopt : std::optional(end_);
  }

  void expect(uint64_t end, bool is_certain) override {
    expected_end_ = std::min(end, end_);
    is_certain_ = is_certain;
  }

 private:
  // A request for a range, and how far its reply has been read.
  struct Piece {
    std::unique_ptr<Transfer> transfer;
    ByteRange left;
    bool is_accepted = false;  // its reply has been checked against the stamp
    bool is_complete = false;  // all of its bytes are here, and are the right version's
    bool is_proven = false;    // the file was examined after its reply began
  };

  bool has_version() const { return !version_of(file_.stamp).empty(); }

  // A second change within the second of the first would leave the version as it is.
  void wait_until_settled() const {
    constexpr std::chrono::milliseconds kTick{20};
    const std::chrono::nanoseconds settled =
        std::chrono::nanoseconds(file_.stamp.changed_ns) + kTick;
    const auto left = [&] { return settled - std::chrono::system_clock::now().time_since_epoch(); };
    while (left().count() > 0 && left() <= std::chrono::seconds(1) + 2 * kTick) {
      wait_for_input(-1, kTick.count());
    }
  }

  // A worker goes back over the end of its last range. Where ranges are ignored, that would
  // otherwise start the whole transfer again.
  void remember(uint64_t offset, Bytes bytes) {
    if (offset != recent_end_) recent_.clear();
    recent_ += as_text(bytes.last(std::min<size_t>(bytes.size(), kFewBytes)));
    recent_.erase(0, recent_.size() - std::min<size_t>(recent_.size(), kFewBytes));
    recent_end_ = offset + bytes.size();
  }

  size_t read_again(uint64_t offset, Room into) const {
    if (offset >= recent_end_ || recent_end_ - offset > recent_.size()) return 0;
    return recent_.copy(reinterpret_cast<char*>(into.data()), into.size(),
                        recent_.size() - (recent_end_ - offset));
  }

  // Gives some bytes, or none where it has found the end of a file that has no size.
  size_t receive(uint64_t offset, Room into) {
    while (!pieces_.empty() && !leads_to(pieces_.front(), offset)) pieces_.pop_front();
    request_from(offset, into.size());
    if (!pieces_.front().is_accepted) accept();
    Piece& piece = pieces_.front();
    while (piece.left.begin < offset) {
      if (take(into.first(std::min<uint64_t>(into.size(), offset - piece.left.begin))) == 0)
        throw changed();
    }

    into = into.first(std::min<uint64_t>(into.size(), piece.left.end - offset));
    // The reader may stop before the last few bytes, so the piece is concluded beforehand.
    if (!piece.is_complete && piece.left.end - offset - into.size() <= kFewBytes) complete();
    const size_t count = take(into);
    const bool ends_reading =
        count == 0 || (offset < expected_end_ && offset + count >= expected_end_);
    needs_proof_ = !piece.is_complete && traits_.proof == Proof::AfterReading && has_version();
    if (ends_reading && needs_proof_) prove();
    if (count == 0) end_ = offset;
    return count;
  }

  bool leads_to(const Piece& piece, uint64_t offset) const {
    return piece.left.begin <= offset && offset < piece.left.end &&
           (ignores_ranges_ || offset - piece.left.begin <= kFewBytes);
  }

  void request_from(uint64_t offset, size_t wanted) {
    if (file_.stamp.is_stream || ignores_ranges_) {
      if (pieces_.empty()) request({file_.stamp.is_stream ? 0 : offset, end_});
      return;
    }
    if (offset >= expected_end_) {
      const uint64_t length = std::max<uint64_t>({wanted, kSlackBytes, offset - expected_end_});
      if (pieces_.empty()) request({offset, std::min(end_, offset + length)});
      return;
    }

    const uint64_t limit = std::min(end_, expected_end_ + kSlackBytes);
    // Many readers want no more than the start of a file.
    const bool is_starting = !is_certain_ && consumed_ < kFewBytes / 2 && traits_.has_cheap_ranges;
    while (pieces_.size() < (is_starting ? 1 : traits_.ranges_in_flight)) {
      const uint64_t begin = pieces_.empty() ? offset : pieces_.back().left.end;
      if (begin >= expected_end_) break;
      const uint64_t length = is_starting ? kFewBytes : range_length(limit - offset);
      request({begin, limit - begin <= length + kFewBytes / 2 ? limit : begin + length});
    }
  }

  // Ranges grow with what has been read, so that a LIMIT wastes only in proportion.
  uint64_t range_length(uint64_t left) const {
    constexpr uint64_t kGrowth = 8;
    if (traits_.ranges_in_flight == 1) return left;
    const uint64_t share = is_certain_ ? left / traits_.ranges_in_flight : 0;
    return std::clamp(std::max(share, kGrowth * consumed_), kMinRangeBytes, kMaxRangeBytes);
  }

  void request(ByteRange range) {
    pieces_.push_back({std::make_unique<Transfer>(protocol_.site(),
                                                  protocol_.download(path_, file_.stamp, range)),
                       range});
  }

  // Works until the first piece has put bytes in the room, is done, or satisfies the condition.
  // The data of the others stays in their sockets while the first has some, which saves a copy.
  template <typename Condition>
  size_t work_until(Condition holds, Room room = {}) {
    for (;;) {
      std::unique_ptr<Transfer>& first = pieces_.front().transfer;
      const size_t count = protocol_.advance(first, room);
      const bool is_enough = count > 0 || first->is_done() || holds(*first);
      std::vector<Transfer*> waiting = {first.get()};
      for (size_t i = 1; i < pieces_.size(); ++i) {
        std::unique_ptr<Transfer>& other = pieces_[i].transfer;
        if (is_enough ? other->has_begun() : other->held() >= kMaxHeldBytes) continue;
        protocol_.advance(other);
        waiting.push_back(other.get());
      }
      if (is_enough) return count;
      Transfer::wait(waiting);
    }
  }

  void throw_if_failed(const Reply& reply) const {
    constexpr long kPreconditionFailed = 412;
    constexpr long kRangeNotSatisfiable = 416;
    if (reply.status == kPreconditionFailed || reply.status == kRangeNotSatisfiable ||
        reply.code == CURLE_BAD_DOWNLOAD_RESUME) {
      throw changed();
    }
    if (!reply.is_success()) throw protocol_.failure_of(reply);
  }

  void accept() {
    work_until([](const Transfer& transfer) { return transfer.has_begun(); });
    Piece& piece = pieces_.front();
    const Reply& reply = piece.transfer->reply();
    if (reply.received == 0) throw_if_failed(reply);
    const std::optional<ByteRange> range = protocol_.range_in(reply, file_.stamp, piece.left);
    if (!range) throw changed();
    if (range->begin > piece.left.begin || range->end <= piece.left.begin)
      throw unreadable_reply("range");
    // The later pieces no longer follow on from one that is not what was asked for.
    ignores_ranges_ =
        ignores_ranges_ || range->begin < piece.left.begin || range->end > piece.left.end;
    if (range->end != piece.left.end) pieces_.resize(1);
    piece.left = *range;
    piece.is_accepted = true;

    if (traits_.proof != Proof::AfterOpening || piece.is_proven) return;
    for (Piece& one : pieces_) one.is_proven = one.transfer->has_begun();
    prove();
  }

  // Receives the rest of the first piece.
  void complete() {
    Piece& piece = pieces_.front();
    const uint64_t due = piece.left.end - piece.left.begin;
    work_until([&](const Transfer& transfer) { return transfer.held() > due; });
    throw_if_failed(piece.transfer->reply());
    if (traits_.proof == Proof::AfterReading) prove();
    if (piece.transfer->held() != due) throw wrong_length();
    piece.is_complete = true;
  }

  // Gives the next bytes of the first piece. Only a file that has no size can have none left.
  size_t take(Room into) {
    Piece& piece = pieces_.front();
    size_t count = piece.transfer->take(into);
    if (count == 0) count = work_until([](const Transfer&) { return false; }, into);
    piece.left.begin += count;
    if (count > 0) return count;
    throw_if_failed(piece.transfer->reply());
    if (end_ == kUnknownEnd) return 0;
    if (traits_.proof != Proof::InReply) prove();
    throw wrong_length();
  }

  void prove() {
    needs_proof_ = false;
    if (!has_version()) return;
    if (!is_same_version(protocol_.find_file(path_), file_.stamp)) throw changed();
  }

  static Failure wrong_length() {
    return {ErrorKind::Connection, "the transfer did not have the expected length",
            Failure::Nature::Transient};
  }

  Error changed() const { return changed_while_read(name()); }

  const Protocol& protocol_;
  const Protocol::Traits& traits_;
  Object file_;
  std::string path_;
  uint64_t end_;
  uint64_t expected_end_;
  bool is_certain_ = false;
  bool needs_proof_ = false;  // for bytes that have been delivered
  bool ignores_ranges_ = false;
  std::string recent_;  // the bytes that were read last
  uint64_t recent_end_ = 0;
  uint64_t consumed_ = 0;
  std::deque<Piece> pieces_;  // each begins where the one before ends
  Retries retries_;
  uint64_t& bytes_read_;
};

}  // namespace

std::unique_ptr<ByteSource> open_file(const Protocol& protocol, const Object& file,
                                      uint64_t& bytes_read) {
  return std::make_unique<RemoteFile>(protocol, file, bytes_read);
}

}  // namespace cobol_fdw::storage::remote
