#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/framing.hpp"

// Why a file does not fit its options. No text made here quotes the data.
namespace cobol_fdw::records {

inline constexpr std::string_view kCheckTransfer =
    "Check that the whole file arrived, in binary mode.";

struct Cause {
  std::string detail;
  std::string hint;
};

// The compressor that a file's first bytes show.
struct Signature {
  std::string_view name;
  std::optional<Compression> method;  // unless it is not supported
};
std::optional<Signature> find_signature(Bytes bytes);
Cause cause_of(const Signature& signature);

// Each of these looks for a sign that the options are wrong. The first finds descriptors other than
// those that the options announce.
std::optional<Cause> find_other_descriptors(Opening opening, const Framing& framing);
// Finds block descriptors among fixed records, of which some block holds at least `least`.
std::optional<Cause> find_fixed_blocks(Opening opening, uint32_t length, size_t least);
// Finds lines of any length up to that of a fixed record.
std::optional<Cause> find_lines(Opening opening, uint32_t length, bool ebcdic);
// Finds the escapes of line_escape 'null', in ASCII lines.
std::optional<Cause> find_escapes(Bytes bytes);
// Finds line ends after each fixed record, in at least `least` of them.
std::optional<Cause> find_line_ends(Opening opening, uint32_t length, size_t least);

// The best guess for a file whose framing failed after this many records.
Cause likely_cause(Opening opening, std::optional<uint64_t> size, uint64_t sound_records,
                   const Framing& framing);

// Adds the cause to an error, and the advice to try cobol_probe.
Error explained(Error error, const Cause& cause);

}  // namespace cobol_fdw::records
