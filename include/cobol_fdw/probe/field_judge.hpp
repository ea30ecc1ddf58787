#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/decode/decoder.hpp"
#include "cobol_fdw/probe/evidence.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::probe {

// The code page that stands for each family: both have the same 256 characters.
inline constexpr const char* kEbcdicPage = "cp037";
inline constexpr const char* kAsciiPage = "latin1";

// Every byte of ordinary text scores this, so that only a real misfit sets candidates apart.
inline constexpr int kTextScore = 2;

// Weighs the bytes of single fields. kBufferMargin bytes around them must be readable.
class FieldJudge {
 public:
  // `own` are the options of the table that is probed.
  FieldJudge(const table::Table& table, const TableOptions& own);

  void weigh(const layout::Item& item, Bytes bytes, Evidence& evidence);
  // The same for a field of which the data lacks the first or last bytes, or both.
  void weigh_part(const layout::Item& item, Bytes bytes, bool has_end, Evidence& evidence) const;
  // Weighs bytes that may be any field that the copybook lacks.
  void weigh_unknown(Bytes bytes, Evidence& evidence) const;
  static void blame(const layout::Item& item, Evidence& evidence);

  uint8_t space() const { return space_; }

  // Weighs bytes that no field takes, and returns whether they hold no data.
  bool weigh_unused(Bytes bytes, Evidence& evidence) const;

  // The value of a counter or a length. A blank one is 0.
  std::optional<int64_t> whole_number(const layout::Item& item, Bytes bytes);

 private:
  enum class Character : uint8_t { Plain, Punctuation, Variant, Fill, LineEnd, Control };
  enum class Use { Check, Count, StandardZones, StrictZones, FujitsuZones, HexFloat, IeeeFloat };
  static constexpr size_t kUses = static_cast<size_t>(Use::IeeeFloat) + 1;

  static Character classify(const decode::CodePage& page, uint8_t byte);

  void weigh_text(const layout::Item& item, Bytes bytes, Evidence& evidence) const;
  size_t formal_length(Bytes bytes) const;
  void note_lead(Bytes bytes, bool is_packed, Evidence& evidence) const;
  void note_looks(Bytes bytes, Evidence& evidence) const;
  void weigh_blank(const layout::Item& item, Bytes bytes, Evidence& evidence) const;
  void weigh_display(const layout::Item& item, Bytes bytes, Evidence& evidence);
  bool weigh_zones(const layout::Item& item, Bytes bytes, Evidence& evidence);
  void weigh_packed(const layout::Item& item, Bytes bytes, Evidence& evidence);
  void weigh_binary(const layout::Item& item, Bytes bytes, Evidence& evidence) const;
  void weigh_float(const layout::Item& item, Bytes bytes, Evidence& evidence);

  bool is_blank(Bytes bytes) const;
  bool is_little(const layout::Field& field) const;
  bool are_digits(Bytes bytes, bool is_packed, bool ends_in_sign) const;
  decode::Status decode_one(const layout::Item& item, Bytes bytes, Use use);

  const table::Table& table_;
  const decode::CodePage& page_;
  const decode::CodePage& own_page_;
  const decode::CodePage& utf8_;
  ZonedValidation own_zones_;
  ByteOrder order_;
  uint8_t space_;
  std::array<Character, 256> characters_ = {};
  std::vector<std::array<std::unique_ptr<decode::Decoder>, kUses>> decoders_;  // by item
  decode::Values values_;
};

}  // namespace cobol_fdw::probe
