#include "cobol_fdw/probe/trial.hpp"

#include <algorithm>
#include <utility>

#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/scan/expectations.hpp"
#include "cobol_fdw/scan/fields/line_widths.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::probe {
namespace {

using storage::Head;

constexpr int kUnusualScore = -32;  // once for each option that was picked to suit the file
constexpr int64_t kRecordsBeforeGivingUp = 32;

// The bytes between header and trailer, as far as records that begin in the window may reach.
Head body_of(const Head& head, const Candidate& candidate, size_t window) {
  const RecordOptions& options = candidate.records;
  std::string_view bytes = head.bytes;
  if (head.size) {
    bytes = bytes.substr(0, *head.size - std::min(*head.size, options.trailer_bytes));
  }
  bytes.remove_prefix(std::min<uint64_t>(options.header_bytes, bytes.size()));
  const size_t reach = window + options.length.value_or(candidate.layout().length()) +
                       records::kLongestOrdinaryBlock;
  return {std::string(bytes.substr(0, reach)), head.is_whole && bytes.size() <= reach, {}};
}

// The table under which a scan would measure computed records, or count the characters of lines.
TableOptions scanning_options(const Candidate& candidate) {
  TableOptions options = candidate.convention->table.options();
  options.records = candidate.records;
  if (candidate.records.widths)
    options.values.encoding = multibyte_encoding(candidate.convention->own);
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
  TrialRun(const Candidate& candidate, Translation translation)
      : translates_(translation == Translation::BackToEbcdic),
        judge_((translates_ ? candidate.convention->mainframe : candidate.convention)->judge) {
    trial_.candidate = candidate;
  }

  Trial run(const Head& head, size_t window) {
    const Head body = body_of(head, candidate(), window);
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
    const bool has_other_length = candidate().is(RecordFormat::Fixed) &&
                                  candidate().records.length != candidate().layout().length() &&
                                  trial_.evidence[Clue::EndedRecord] < 2;
    trial_.score += kUnusualScore * (has_other_length + candidate().skips_bytes() +
                                     candidate().records.length_field.has_value());
    // A last line without a line end may have been cut short.
    settle_ends(saw_end && !(candidate().is(RecordFormat::Text) && covered_ == body.bytes.size()));
    return trial_;
  }

 private:
  const Candidate& candidate() const { return trial_.candidate; }

  void read(const Head& body, size_t window) {
    const CandidateFraming framing(candidate());
    std::unique_ptr<scan::LineWidths> widths;
    if (candidate().records.widths == Widths::Characters) {
      widths = scan::LineWidths::make(framing.table());
    }
    const auto reader = records::open_head_reader(body, framing.without_ends());
    while (const records::Batch* next = reader->next()) {
      records::Batch batch = *next;
      if (widths) widths->load(batch);
      for (size_t i = 0; i < batch.size(); ++i) {
        trial_.is_abandoned = is_hopeless();
        is_cut_off_ = trial_.is_abandoned || batch.offset(i) >= window;
        if (is_cut_off_) return;
        const Bytes bytes = batch.record(i);
        record_.assign(bytes.begin(), bytes.end());
        if (widths && widths->counts_characters()) narrow(*widths, i);
        add(bytes, candidate().records.header_bytes + batch.offset(i));
        covered_ = batch.offset(i) + batch.lengths[i];
      }
    }
  }

  // Gives each character of a line one byte, with a letter in place of those that have more.
  void narrow(const scan::LineWidths& widths, size_t line) {
    const uint32_t length = widths.lengths()[line];
    for (uint32_t position = 0; position < length; ++position) {
      const uint32_t at = widths.byte_at(line, position);
      record_[position] = widths.byte_at(line, position + 1) == at + 1 ? record_[at] : 'x';
    }
    record_.resize(length);
  }

  bool is_hopeless() const {
    const auto total = [this](Clue clue) {
      return header_[clue] + trial_.evidence[clue] + trailer_[clue];
    };
    return total(Clue::Record) >= kRecordsBeforeGivingUp &&
           total(Clue::FaultyRecord) * 4 > total(Clue::Record) * 3;
  }

  // `bytes` are those of the file, and record_ is what is weighed in their place.
  void add(Bytes bytes, uint64_t offset) {
    const size_t layout_length = candidate().layout().length();
    trial_.shortest = std::min<uint32_t>(trial_.shortest, record_.size());
    trial_.longest = std::max<uint32_t>(trial_.longest, record_.size());
    trial_.cuts += digest_of({offset, std::min(bytes.size(), layout_length)});
    if (translates_) {
      for (uint8_t& byte : record_) byte = ebcdic_of_latin1()[byte];
    }
    Evidence evidence = judge_.weigh(record_, offset, record_end_of(candidate()));
    evidence[Clue::HighText] += record_.size() < bytes.size();
    // Only a line with a multibyte character says anything about widths.
    if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte < 0x80; })) {
      evidence[Clue::FullLine] = 0;
    }
    if (lacks_numbers(evidence)) {
      (trial_.records() == 0 ? header_ : trailer_) += evidence;
    } else {
      trial_.evidence += std::exchange(trailer_, {});
      trial_.evidence += evidence;
    }
  }

  // A faulty record next to skipped bytes is taken to be more of that header or trailer.
  bool continues_skipped_bytes() const {
    return candidate().is(RecordFormat::Fixed) && candidate().skips_bytes();
  }

  static bool lacks_numbers(const Evidence& record) {
    return record[Clue::Decimal] == 0 && record[Clue::Fault] + record[Clue::BlankNumber] > 0;
  }

  // To skip a record that only has bad values would lose a row.
  bool is_surely_foreign(const Evidence& end) const {
    constexpr int64_t kManyRecords = 20;
    if (end[Clue::Fault] != 1) return end[Clue::Fault] > 1;
    return continues_skipped_bytes() ||
           (end[Clue::BlankNumber] > 0 && trial_.records() >= kManyRecords);
  }

  void settle_ends(bool saw_end) {
    constexpr int64_t kFewestBetween = 3;
    const Evidence& between = trial_.evidence;
    const bool is_uniform = trial_.records() >= kFewestBetween && between[Clue::Fault] == 0 &&
                            between[Clue::Decimal] >= trial_.records();
    const auto judge_end = [&](const Evidence& end, bool is_seen) {
      const int64_t most = continues_skipped_bytes() ? 16 : 1;
      const bool stands_out = is_seen && is_uniform && end[Clue::Record] <= most;
      return stands_out ? OddEnd{end[Clue::Record], is_surely_foreign(end)} : OddEnd{};
    };
    trial_.header = judge_end(header_, true);
    trial_.trailer = judge_end(trailer_, saw_end);
    if (!trial_.header.is_foreign) trial_.evidence += header_;
    if (!trial_.trailer.is_foreign) trial_.evidence += trailer_;
  }

  bool translates_;
  RecordJudge& judge_;
  Trial trial_;
  Evidence header_;   // the records without numbers before any other
  Evidence trailer_;  // and since the last other
  std::vector<uint8_t> record_;
  uint64_t covered_ = 0;
  bool is_cut_off_ = false;
};

}  // namespace

std::string multibyte_encoding(const TableOptions& own) {
  const bool is_multibyte =
      decode::CodePage::named(own.encoding()).kind == decode::CodePage::Kind::MultiByte;
  return is_multibyte ? own.encoding() : "UTF-8";
}

RecordEnd record_end_of(const Candidate& candidate) {
  if (candidate.is(RecordFormat::Text)) return RecordEnd::LineEnd;
  const bool is_stated = candidate.is(RecordFormat::Variable) || candidate.records.length_field;
  return is_stated ? RecordEnd::Stated : RecordEnd::Assumed;
}

CandidateFraming::CandidateFraming(const Candidate& candidate) {
  const Convention& convention = *candidate.convention;
  framing_.options = candidate.records;
  framing_.longest = candidate.records.length.value_or(candidate.layout().length());
  framing_.ebcdic = convention.ebcdic;
  if (candidate.is(RecordFormat::Variable) && !convention.own.records.length) {
    framing_.expected = scan::expectations_of(convention.table);
  }
  if (candidate.is(RecordFormat::Computed)) {
    framing_.measure = scan::make_measure(table_.emplace(scanning_options(candidate)));
    framing_.marks_ends = table_->shape().uses_places();
  } else if (candidate.records.widths == Widths::Characters) {
    table_.emplace(scanning_options(candidate));
  }
}

records::Framing CandidateFraming::without_ends() const {
  records::Framing framing = framing_;
  framing.options.header_bytes = framing.options.trailer_bytes = 0;
  return framing;
}

void for_each_record(const Candidate& candidate, const Head& head, size_t window,
                     const std::function<bool(Bytes)>& visit) try {
  Head body = body_of(head, candidate, window);
  if (candidate.is(RecordFormat::Fixed)) body.is_whole = false;
  const CandidateFraming framing(candidate);
  const auto reader = records::open_head_reader(std::move(body), framing.without_ends());
  while (const records::Batch* batch = reader->next()) {
    for (size_t i = 0; i < batch->size(); ++i) {
      if (batch->offset(i) >= window || !visit(batch->record(i))) return;
    }
  }
} catch (const Error&) {
  return;
}

std::vector<std::string> first_records(const Candidate& candidate, const Head& head, size_t count) {
  constexpr size_t kRoomForMore = 256;
  const size_t length = candidate.records.length.value_or(candidate.layout().length());
  const size_t window = (count + candidate.records.header_records) * (length + kRoomForMore);
  std::vector<std::string> records;
  for_each_record(candidate, head, window, [&](Bytes record) {
    records.emplace_back(as_text(record));
    return records.size() < count;
  });
  return records;
}

Trial run_trial(const Candidate& candidate, const Head& head, size_t window,
                Translation translation) {
  return TrialRun(candidate, translation).run(head, window);
}

}  // namespace cobol_fdw::probe
