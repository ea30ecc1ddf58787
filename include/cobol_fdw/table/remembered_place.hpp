#pragma once

#include <functional>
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

  // The field is named by its number among its namesakes, which a new one can take over without
  // making the name ambiguous. This follows from the option `field`, and is not stored.
  bool is_numbered = false;

  bool is_same_field(const RememberedPlace& other) const {
    const bool needs_path = is_numbered || other.is_numbered;
    return where == other.where && what == other.what && (!needs_path || path == other.path);
  }
  std::string description() const {
    return (is_numbered ? path + ", " : "") + what + " at " + where;
  }
};

std::string to_string(const RememberedPlace& place);

// Throws for a text that to_string() could not have made.
RememberedPlace parse_place(std::string_view text);

// An entry of the table option `omitted_fields`: a field that is to get no column.
struct OmittedField {
  std::string field;  // as the option `field` spells it, or else a column's name
  std::optional<RememberedPlace> place = std::nullopt;  // with only `where`, `what` and `path`
};

std::string to_string(const std::vector<OmittedField>& fields);
std::vector<OmittedField> parse_omitted_fields(std::string_view text);

// Finds a remembered field in an edited copybook, where a new namesake such as one more FILLER may
// have made its name ambiguous or taken its number. Of the namesakes that `is_free` accepts, these
// are the most like the old place. `row` is Shape::row().
std::vector<layout::Address> likeliest_namesakes(
    const layout::Layout& layout, const layout::Address& row, const std::string& field,
    const RememberedPlace& old, const std::function<bool(const layout::Address&)>& is_free);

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
