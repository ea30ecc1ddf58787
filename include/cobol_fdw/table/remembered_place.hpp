#pragma once

#include <string>
#include <string_view>

#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/options/catalog.hpp"

namespace cobol_fdw::table {

// The column option `place`, by which a column notices that its copybook has been edited. Dumps
// carry it, so every later version must describe the same field in the same words.
struct RememberedPlace {
  std::string where;    // "offset 12, length 5"
  std::string what;     // "COMP-3 S9(7)V9(2)"
  std::string type;     // that a generated column had for it
  std::string options;  // a digest of those that it was laid out under
  std::string path;     // "ORDER.SHIP-TO.ZIP", which tells the field from a new namesake

  bool operator==(const RememberedPlace&) const = default;

  bool is_same_field(const RememberedPlace& other) const {
    return where == other.where && what == other.what;
  }
  std::string description() const { return what + " at " + where; }
};

std::string to_string(const RememberedPlace& place);

// Throws for a text that to_string() could not have made.
RememberedPlace parse_place(std::string_view text);

// Works out the places of one table's columns.
class PlaceMaker {
 public:
  PlaceMaker(const Settings& server, const Settings& table);

  // A place that has another digest is out of date by the user's own change to an option.
  std::string digest(const std::optional<std::string>& field_option) const;

  RememberedPlace place_of(const layout::Address& address,
                           const std::optional<std::string>& field_option,
                           FloatFormat float_format) const;

 private:
  uint32_t table_digest_;
};

}  // namespace cobol_fdw::table
