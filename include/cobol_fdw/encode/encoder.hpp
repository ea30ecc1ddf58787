#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/decode/date_format.hpp"
#include "cobol_fdw/encode/field_writer.hpp"
#include "cobol_fdw/encode/given.hpp"

namespace cobol_fdw::encode {

using Filling = std::vector<uint8_t>;

// The bytes that a literal gives a field in a VALUE clause, if it fits.
std::optional<Filling> bytes_of(const copybook::Literal& literal, const layout::Field& field,
                                const ValueOptions& options, const Conventions& conventions);

// Says what a fault of a FieldWriter means for an item.
decode::Explanation explain_fault(decode::Status fault, const layout::Item& item,
                                  const layout::Field& field, const std::string& encoding);

// Writes the values of one column to its field. It is the inverse of a decode::Decoder.
class Encoder {
 public:
  Encoder(const table::Column& column, const Conventions& conventions, Speller& speller);

  // The value must not be NULL.
  decode::Status put(const decode::Values& values, size_t index, Room room);
  void put_all(const decode::Values& values, const Spots& spots);

  // The room that a value needs in a VARCHAR.
  size_t size_of(const decode::Values& values, size_t index);

  // The bytes that the column reads as NULL by themselves, if there are any.
  const std::optional<Filling>& null_filling();

 private:
  enum class Method { Decimal, Text, Float, Datetime, Spelt, Condition, None };

  // Gives nothing for a date that the format cannot hold. The text lasts until the next call.
  std::optional<std::string_view> text_of(const decode::Values& values, size_t index);
  std::optional<Filling> find_null_filling();

  const table::Column& column_;
  Conventions conventions_;
  Speller& speller_;
  Method method_ = Method::None;
  FieldWriterPtr writer_;
  std::optional<decode::DateFormat> format_;
  std::optional<Filling> when_true_;  // for a level 88 name
  std::optional<std::optional<Filling>> null_filling_;
  std::string text_;
};

// What items hold when they are given nothing: their VALUE, or else what INITIALIZE gives.
class Initializer {
 public:
  Initializer(const table::Table& table, const Conventions& conventions)
      : table_(table), conventions_(conventions) {}

  struct Initial {
    Filling bytes;  // spaces if there is a failure
    std::optional<decode::Explanation> failure;
  };

  // For one occurrence of an elementary item, or of a group that has a VALUE clause.
  const Initial& of(const layout::Item& item);

 private:
  Initial make(const layout::Item& item);
  Initial from_value_clause(const layout::Item& item) const;
  Filling spaces(const layout::Item& item) const;

  const table::Table& table_;
  Conventions conventions_;
  std::unordered_map<const layout::Item*, Initial> known_;
};

}  // namespace cobol_fdw::encode
