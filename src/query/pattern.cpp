#include "cobol_fdw/query/pattern.hpp"

#include <array>
#include <bit>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::query {
namespace {

// In a decoded text. Library searches take longer to start than these short texts take to read, so
// this tests the first and last bytes at many places at once.
size_t find_piece(std::string_view text, std::string_view piece) {
  using Lanes = char __attribute__((vector_size(16)));
  const auto lanes_at = [&](size_t place) {
    Lanes lanes;
    std::memcpy(&lanes, text.data() + place, sizeof(lanes));
    return lanes;
  };
  for (size_t first = 0; first + piece.size() <= text.size(); first += sizeof(Lanes)) {
    const auto hits = std::bit_cast<std::array<uint64_t, 2>>(
        (lanes_at(first) == piece.front()) & (lanes_at(first + piece.size() - 1) == piece.back()));
    for (size_t half = 0; (hits[0] | hits[1]) != 0 && half < hits.size(); ++half) {
      for (uint64_t rest = hits[half] & decode::each_byte(1); rest != 0; rest &= rest - 1) {
        const size_t place = first + 8 * half + std::countr_zero(rest) / 8;
        if (place < text.size() && text.substr(place).starts_with(piece)) return place;
      }
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<Pattern> Pattern::of(std::string_view pattern) {
  if (pattern.find_first_of("_\\") != std::string_view::npos) return std::nullopt;
  size_t end = pattern.find('%');
  Pattern plain(pattern.substr(0, end));
  while (end != std::string_view::npos) {
    if (plain.end_ && !plain.end_->empty()) plain.middle_.push_back(*plain.end_);
    pattern.remove_prefix(end + 1);
    end = pattern.find('%');
    plain.end_ = pattern.substr(0, end);
    // In some encodings, other bytes could be found across two characters.
    if (std::ranges::any_of(*plain.end_, [](uint8_t byte) { return byte >= 0x80; })) {
      return std::nullopt;
    }
  }
  return plain;
}

void Pattern::match(const decode::Values& texts, std::span<uint8_t> rows) const {
  for (size_t row = 0; row < rows.size(); ++row) {
    rows[row] = end_ ? start_.begins(texts.text(row)) : start_.equals(texts.text(row));
  }
  if (!end_ || (end_->empty() && middle_.empty())) return;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] != 0) rows[row] = matches_rest(texts.text(row).substr(start_size_));
  }
}

bool Pattern::matches_rest(std::string_view text) const {
  for (const std::string& piece : middle_) {
    const size_t place = find_piece(text, piece);
    if (place == std::string_view::npos) return false;
    text.remove_prefix(place + piece.size());
  }
  return text.ends_with(end_.value());
}

}  // namespace cobol_fdw::query
