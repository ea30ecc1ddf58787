#include "cobol_fdw/records/jump.hpp"

namespace cobol_fdw::records {

std::optional<Jump> jump_towards(const FilePart& part, FileReader& reader) {
  constexpr size_t kSearchedBytes = 2 * kChunkBytes;
  Cutter& cutter = reader.cutter();
  Window& window = cutter.window();
  if (cutter.has_fault() || part.begin <= window.end() + kSearchedBytes) return std::nullopt;

  const Boundary from = cutter.boundary();
  window.jump_to(part.begin - kSearchedBytes);
  while (window.end() < part.begin && window.extend(kChunkBytes, kChunkBytes)) {
    if (const auto found = cutter.framer().find_boundary(window.span())) {
      reader.seek({window.begin() + *found, from.number}, part.end);
      return Jump{from, cutter.boundary().offset};
    }
  }
  window.jump_to(from.offset);
  reader.seek(from, part.end);
  return std::nullopt;
}

uint64_t count_records(const Jump& jump, FileReader& reader) {
  uint64_t records = 0;
  for (reader.seek(jump.from, jump.to); reader.advance();) records += reader.ready();
  return records;
}

}  // namespace cobol_fdw::records
