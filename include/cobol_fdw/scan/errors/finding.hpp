#pragma once

#include <optional>
#include <string>

#include "cobol_fdw/scan/errors/bad_value.hpp"

namespace cobol_fdw::scan {

// A row of cobol_check. Unlike a BadValue it outlasts its batch, and may be about a whole file.
struct Finding {
  struct Place {
    uint64_t record_number;
    uint32_t position;
    std::string bytes;
  };

  static Finding of(const BadValue& value) {
    return {std::string(value.file), value.field, value.full_message(),
            Place{value.record_number, value.position, std::string(as_text(value.bytes))}};
  }

  std::string file;
  std::string field;
  std::string message;
  std::optional<Place> place = std::nullopt;
};

}  // namespace cobol_fdw::scan
