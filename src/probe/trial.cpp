#include "cobol_fdw/probe/trial.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using records::Head;

constexpr int kBoundaryScore = 16;  // a descriptor, length field or line end where one is due
constexpr int kUnusualScore = -32;  // once for each option that was picked to suit the file
constexpr int64_t kRecordsBeforeGivingUp = 32;

// The bytes between header and trailer, as far as records that begin in the window may reach.
Head body_of(const Head& head, const Reading& reading, size_t window) {
  const RecordOptions& options = reading.records;
  std::string_view bytes = head.bytes;
  if (head.size) {
    bytes = bytes.substr(0, *head.size - std::min(*head.size, options.trailer_bytes));
  }
  bytes.remove_prefix(std::min<uint64_t>(options.header_bytes, bytes.size()));
  const size_t reach =
      window + options.length.value_or(reading.layout().length()) + records::kLongestOrdinaryBlock;
  return {std::string(bytes.substr(0, reach)), head.is_whole && bytes.size() <= reach, {}};
}

// The table under which a scan would measure computed records.
TableOptions measuring_options(const Reading& reading) {
  TableOptions options = reading.dialect.table->options();
  options.records = reading.records;
  if (is_ebcdic(options.encoding()) != reading.dialect.ebcdic) {
    options.values.encoding = reading.dialect.ebcdic ? kEbcdicPage : kAsciiPage;
  }
  options.values.byte_order = reading.dialect.order;
  options.values.comp3_validation = Comp3Validation::Hardware;
  return options;
}

const std::array<uint8_t, 256>& ebcdic_of_latin1() {
  static const auto table = [] {
    const decode::CodePage& page = decode::CodePage::named(kEbcdicPage);
    std::array<uint8_t, 256> bytes = {};
    for (size_t value = 0; value < bytes.size(); ++value) {
      const uint8_t byte = value;
      std::u16string unit;
      page.to_utf16({&byte, 1}, unit);
      bytes.at(unit.at(0)) = byte;
    }
    return bytes;
  }();
  return table;
}

class TrialRun {
 public:
  TrialRun(const Reading& reading, Translation translation)
      : translates_(translation == Translation::BackToEbcdic),
        judge_(translates_ ? Dialect{reading.dialect.table} : reading.dialect) {
    trial_.reading = reading;
  }

  Trial run(const Head& head, size_t window) {
    const Head body = body_of(head, reading(), window);
    try {
      read(body, window);
    } catch (const Error&) {
      trial_.is_broken = true;
    }
    const bool saw_end = body.is_whole && !is_cut_off_ && !trial_.is_broken;
    trial_.score = header_.score + trial_.evidence.score + trailer_.score;
    if (!saw_end && !trial_.is_broken && covered_ > 0) {
      trial_.score = trial_.score * static_cast<int64_t>(std::min(window, head.bytes.size())) /
                     static_cast<int64_t>(covered_);
    }
    const bool has_other_length = reading().is(RecordFormat::Fixed) &&
                                  reading().records.length != reading().layout().length();
    trial_.score += kUnusualScore * (has_other_length + reading().skips_bytes() +
                                     reading().records.length_field.has_value());
    settle_ends(saw_end);
    return trial_;
  }

 private:
  const Reading& reading() const { return trial_.reading; }

  void read(const Head& body, size_t window) {
    records::Framing framing;
    framing.options = reading().records;
    framing.options.header_bytes = framing.options.trailer_bytes = 0;
    framing.longest = framing.options.length.value_or(reading().layout().length());
    framing.ebcdic = reading().dialect.ebcdic;
    std::optional<scan::Table> measuring;
    if (reading().is(RecordFormat::Computed)) {
      framing.measure = scan::make_measure(measuring.emplace(measuring_options(reading())));
    }

    const auto reader = records::open_head_reader(body, std::move(framing));
    while (const records::Batch* batch = reader->next()) {
      for (size_t i = 0; i < batch->size(); ++i) {
        const uint64_t offset = reading().records.header_bytes + batch->offset(i);
        trial_.is_abandoned = is_hopeless();
        is_cut_off_ = trial_.is_abandoned || batch->offset(i) >= window;
        if (is_cut_off_) return;
        add(batch->record(i), offset);
        covered_ = batch->offset(i) + batch->lengths[i];
      }
    }
  }

  bool is_hopeless() const {
    const auto total = [this](Clue clue) {
      return header_[clue] + trial_.evidence[clue] + trailer_[clue];
    };
    return total(Clue::Record) >= kRecordsBeforeGivingUp &&
           total(Clue::FaultyRecord) * 4 > total(Clue::Record) * 3;
  }

  void add(Bytes bytes, uint64_t offset) {
    const size_t layout_length = reading().layout().length();
    trial_.longest = std::max<uint32_t>(trial_.longest, bytes.size());
    trial_.cuts += digest_of(offset, std::min(bytes.size(), layout_length));

    record_.assign(bytes.begin(), bytes.end());
    const bool is_line = reading().is(RecordFormat::Text);
    if (is_line && record_.size() < layout_length) {
      record_.resize(layout_length, reading().dialect.ebcdic ? 0x40 : ' ');
    }
    if (translates_) {
      for (uint8_t& byte : record_) byte = ebcdic_of_latin1()[byte];
    }
    const bool is_stated = reading().is(RecordFormat::Variable) || reading().records.length_field;
    Evidence evidence = judge_.weigh(record_, offset, is_stated);
    if ((is_stated || is_line) && !bytes.empty()) evidence.score += kBoundaryScore;
    // The spaces that a line was given are not in the file.
    evidence.score -= kTextScore * static_cast<int64_t>(record_.size() - bytes.size());

    if (is_foreign(evidence)) {
      (trial_.records() == 0 ? header_ : trailer_) += evidence;
    } else {
      trial_.evidence += std::exchange(trailer_, {});
      trial_.evidence += evidence;
    }
  }

  // A record with one bad value is not foreign: skipping it would lose a row. Beside bytes that are
  // skipped anyway, one without a number is more of the same.
  bool is_foreign(const Evidence& record) const {
    if (record[Clue::Decimal] > 0) return false;
    if (reading().is(RecordFormat::Fixed) && reading().skips_bytes()) return true;
    return record[Clue::Fault] > 0 && record[Clue::Fault] + record[Clue::BlankNumber] > 1;
  }

  void settle_ends(bool saw_end) {
    constexpr int64_t kFewestBetween = 3;
    const int64_t most = reading().skips_bytes() ? 16 : 1;
    const Evidence& between = trial_.evidence;
    const bool stand_out = trial_.records() >= kFewestBetween && between[Clue::Fault] == 0 &&
                           between[Clue::Decimal] >= trial_.records();
    if (stand_out && header_[Clue::Record] <= most) {
      trial_.foreign_headers = header_[Clue::Record];
    } else {
      trial_.evidence += header_;
    }
    if (stand_out && saw_end && trailer_[Clue::Record] <= most) {
      trial_.foreign_trailers = trailer_[Clue::Record];
    } else {
      trial_.evidence += trailer_;
    }
  }

  bool translates_;
  RecordJudge judge_;
  Trial trial_;
  Evidence header_;   // the foreign records before any other
  Evidence trailer_;  // and since the last other
  std::vector<uint8_t> record_;
  uint64_t covered_ = 0;
  bool is_cut_off_ = false;
};

}  // namespace

Trial run_trial(const Reading& reading, const Head& head, size_t window, Translation translation) {
  return TrialRun(reading, translation).run(head, window);
}

}  // namespace cobol_fdw::probe
