#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cobol_fdw/decode/decoder.hpp"

// One value to the bytes of one field.
namespace cobol_fdw::encode {

using Room = std::span<uint8_t>;

// Where a field lies in one record.
struct Spot {
  uint32_t row;
  uint32_t index;  // of its occurrence among those of a batch, or of the value that goes there
  uint32_t position;
  uint32_t size;
};

// The spots to which a column's values go.
struct Spots {
  // Calls `put` with the index and the room of each value that is not NULL.
  template <typename Put>
  void put_each(const decode::Values& values, Put put) const {
    const decode::Status* const status = values.status.data();
    uint8_t* const records = base;
    const uint32_t* const record_starts = starts;
    for (const Spot spot : spots) {
      if (status[spot.index] != decode::Status::Ok) continue;
      put(spot.index, Room(records + record_starts[spot.row] + spot.position, spot.size));
    }
  }

  uint8_t* base;
  const uint32_t* starts;  // of the records, by row
  std::span<const Spot> spots;
};

// Where a line's widths count characters, a record is built with one byte for each position. A
// character beyond ASCII is a placeholder there, and this class knows what each stands for.
class WideCharacters {
 public:
  void put(uint8_t* position, std::string_view character);
  // Call this after copying bytes that may hold placeholders.
  void follow_copy(Bytes from, const uint8_t* to);
  void unfold(Bytes positions, std::string& line) const;

 private:
  static constexpr uint8_t kPlaceholder = 0x80;

  std::unordered_map<const uint8_t*, std::string> characters_;
};

// The settings that the writers of all of a table's fields share.
struct Conventions {
  Dialect dialect = Dialect::Ibm;
  WideCharacters* wide = nullptr;  // null where widths count bytes

  void copy(Bytes from, uint8_t* to) const {
    std::copy(from.begin(), from.end(), to);
    if (wide != nullptr) wide->follow_copy(from, to);
  }
};

// Each function fills all of the room, which has the field's size unless the field is text or raw.
// Where the value does not fit, it returns a fault and may leave anything there.
class FieldWriter {
 public:
  // The fault of a zoned number whose sign the options do not say how to write.
  static constexpr decode::Status kUnknownSign = decode::Status::Rejected;

  virtual ~FieldWriter() = default;

  // The text is UTF-8. A numeric field takes a number in decimal notation.
  virtual decode::Status put_text(std::string_view text, Room room) = 0;
  virtual decode::Status put_decimal(Decimal number, Room room);
  virtual decode::Status put_float(double number, bool is_single, Room room);

  // Puts a column of exact numbers or of texts. Reading them back finds any that did not fit.
  virtual void put_all(const decode::Values& values, const Spots& spots);

  // The room that put_text() needs, which is the length of a VARCHAR.
  virtual size_t size_of(std::string_view text) { return text.size(); }
};

using FieldWriterPtr = std::unique_ptr<FieldWriter>;

// The writer for a field's own usage. Groups and other raw fields take text. options.encoding must
// be set.
FieldWriterPtr make_field_writer(const layout::Field& field, const ValueOptions& options,
                                 const Conventions& conventions);
FieldWriterPtr make_decimal_writer(const layout::Field& field, const ValueOptions& options,
                                   Dialect dialect);
FieldWriterPtr make_float_writer(const layout::Field& field, const ValueOptions& options);

// For any field. The text is its bytes, as they are or in hexadecimal.
FieldWriterPtr make_verbatim_writer(bool is_hex);

// Repeats a pattern, which must not be empty, to the end of the room.
void fill(Room room, std::string_view pattern);

}  // namespace cobol_fdw::encode
