#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::probe {

// What is counted when records are laid over a copybook.
enum class Clue {
  Record,
  FaultyRecord,
  Fault,          // a field that holds no value of its kind
  ShortRecord,    // a record that ends before one of its numbers
  LongRecord,     // one that holds data after the copybook's end
  Leftovers,      // one that holds data where no field is
  UnprovenEnd,    // a long one whose last field is no valid decimal
  EndedRecord,    // one with a line end after the copybook's end
  FullLine,       // a line that ends where its layout does
  Indented,       // a text or zoned number that begins with a space, but is not blank
  InnerGap,       // a text with several spaces between two words
  Brimful,        // a text without a space at its end
  Formal,         // a byte of a text that is all digits, or of an ISO date that opens one
  LeadingZero,    // a zero before the first other digit of a zoned or packed number
  LeadingSpace,   // a space before the first digit of one
  NeedlessSign,   // an unsigned zoned number whose last byte is no plain digit
  Decimal,        // a valid zoned, edited or packed number
  BlankNumber,    // of any kind
  Opaque,         // a packed, binary or float field that is not blank
  Character,      // a byte of text or of a zoned number, other than a low-value or high-value
  Control,        // such a byte that is a control character
  LineEnd,        // or a line end
  Variant,        // or differs between the code pages of its family
  ShiftedText,    // a text with double-byte characters between shift bytes
  HighText,       // in ASCII, a text with bytes above 127
  Unmapped,       // such a text that the table's own encoding does not read
  NotUtf8,        // or that is not valid UTF-8
  ConvertedSign,  // in ASCII, a zoned sign as a conversion from EBCDIC leaves it
  SignedZoned,
  UnusualZone,  // a zoned number that only zoned_validation 'hardware' takes
  LaxZone,      // another that the table's own zoned_validation 'strict' does not
  FujitsuZone,  // a signed one whose sign could be Fujitsu's
  OnlyFujitsu,  // and can be no other
  Packed,
  MismatchedSign,  // F in a signed packed field, or C or D in an unsigned one
  RareSign,        // A, B or E
  PackedSpaces,
  PackedLowValues,
  PackedHighValues,
  Binary,    // not zero
  Oversize,  // a binary value with more digits than its picture
  Float,     // not zero
  HexFloat,  // one that speaks for its format
  IeeeFloat,
  Unnormalized,  // one that IBM's hardware would not have written
  Last = Unnormalized,
};

struct Evidence {
  int64_t& operator[](Clue clue) { return counts[static_cast<size_t>(clue)]; }
  int64_t operator[](Clue clue) const { return counts[static_cast<size_t>(clue)]; }

  Evidence& operator+=(const Evidence& other) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    score += other.score;
    places += other.places;
    if (first_faulty == nullptr) first_faulty = other.first_faulty;
    if (first_garbled == nullptr) first_garbled = other.first_garbled;
    return *this;
  }

  // Roughly, in bits, how much likelier the bytes are under this candidate than as noise.
  int64_t score = 0;
  uint64_t places = 0;  // a digest of where in the file each field was found
  const layout::Item* first_faulty = nullptr;
  const layout::Item* first_garbled = nullptr;  // the first text with a control character
  std::array<int64_t, static_cast<size_t>(Clue::Last) + 1> counts = {};
};

// For digests that are sums, and so do not depend on the order of their terms. The numbers are
// hashed as bytes, because std::hash leaves an integer as it is.
inline uint64_t digest_of(std::initializer_list<uint64_t> numbers) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(uint64_t)});
}

}  // namespace cobol_fdw::probe
