#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cobol_fdw/probe/conventions.hpp"
#include "cobol_fdw/records/reader.hpp"

namespace cobol_fdw::probe {

// One way in which a file might be read.
struct Candidate {
  const Convention* convention = nullptr;
  RecordOptions records;  // its format is set, and so is the length of fixed records

  bool operator==(const Candidate&) const = default;
  const layout::Layout& layout() const { return convention->table.layout(); }
  bool ebcdic() const { return convention->ebcdic; }
  ByteOrder order() const { return convention->order; }
  bool is(RecordFormat format) const { return records.format == format; }
  bool skips_bytes() const { return records.header_bytes > 0 || records.trailer_bytes > 0; }
};

// Counts the records at one end of a file that, unlike the others, hold no valid number.
struct OddEnd {
  int64_t records = 0;
  bool is_foreign = false;  // they are plainly of another kind
};

// The result of reading the start of a file as one candidate says.
struct Trial {
  Candidate candidate;
  Evidence evidence;  // without that of foreign records
  int64_t score = 0;  // comparable among trials of the same window
  uint64_t cuts = 0;  // a digest of where the records are
  uint32_t shortest = UINT32_MAX;
  uint32_t longest = 0;
  OddEnd header;
  OddEnd trailer;
  bool is_broken = false;     // the framing failed after these records
  bool is_abandoned = false;  // so many were faulty that the rest were not looked at

  int64_t records() const { return evidence[Clue::Record]; }
};

// The multibyte encoding in which lines are counted: the table's own if it is one, or else UTF-8.
std::string multibyte_encoding(const TableOptions& own);

RecordEnd record_end_of(const Candidate& candidate);

// How to cut a candidate's records, and the table that this may need.
class CandidateFraming {
 public:
  explicit CandidateFraming(const Candidate& candidate);
  CandidateFraming(const CandidateFraming&) = delete;
  CandidateFraming& operator=(const CandidateFraming&) = delete;

  const records::Framing& with_ends() const { return framing_; }
  records::Framing without_ends() const;  // for data whose header and trailer bytes are gone
  const table::Table& table() const { return table_.value(); }  // only if lines count characters

 private:
  std::optional<table::Table> table_;
  records::Framing framing_;
};

// Visits the records that begin within `window` bytes, until the visitor returns false or the
// framing fails. A fixed record that is cut short is left out.
void for_each_record(const Candidate& candidate, const storage::Head& head, size_t window,
                     const std::function<bool(Bytes)>& visit);
std::vector<std::string> first_records(const Candidate& candidate, const storage::Head& head,
                                       size_t count);

enum class Translation { None, BackToEbcdic };

// Weighs the records that begin within `window` bytes.
Trial run_trial(const Candidate& candidate, const storage::Head& head, size_t window,
                Translation translation = Translation::None);

}  // namespace cobol_fdw::probe
