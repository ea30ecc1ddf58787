#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cobol_fdw::probe {

// A random copybook, and a file that was written from it without any of the product's code.
struct Specimen {
  std::string copybook;
  std::vector<std::string> records;  // each with the bytes of its fields and nothing else
  std::string file;
  bool ebcdic = true;
  bool has_opaque_values = false;  // packed or binary
  // The options that the records alone do not show to be right, where they matter.
  std::map<std::string, std::string> options;
};

Specimen make_specimen(uint64_t seed);

// A file whose records all have 1 to 8 bytes more, or fewer, at one boundary between two fields.
struct DisplacedSpecimen {
  std::string copybook;
  std::string file;
  int bytes = 0;                    // negative if they were removed
  std::vector<std::string> places;  // each true way to say where
  bool shows_bad_value = false;     // when the copybook is laid over the changed records
};

DisplacedSpecimen make_displaced_specimen(uint64_t seed);

// The records of an EBCDIC specimen after a text-mode transfer.
std::string transferred_as_text(const Specimen& specimen, const std::string& line_end);

}  // namespace cobol_fdw::probe
