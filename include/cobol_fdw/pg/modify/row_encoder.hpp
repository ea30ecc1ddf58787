#pragma once

#include <memory>
#include <vector>

#include "cobol_fdw/encode/record_encoder.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {

// Throws for a table whose rows are not whole records.
void check_rows_are_records(const TableOptions& options, const std::string& table);

// Gathers a table's rows from Datums, and has them made into records. It is called from C++.
class RowEncoder final : encode::Speller {
 public:
  // `memory` must outlast its use.
  RowEncoder(std::shared_ptr<const BoundTable> table, TupleDesc descriptor, MemoryContext memory);

  // The members are attribute numbers less FirstLowInvalidHeapAttributeNumber. At first all columns
  // count as listed. Those that are `settable` are NULL unless a trigger sets them.
  void list_only(const Bitmapset* listed, const Bitmapset* settable);
  bool lists_record(const Bitmapset* listed) const;

  size_t size() const { return given_.size(); }
  bool is_full() const;
  void add(const Datum* values, const bool* nulls, uint64_t number);
  void clear();

  encode::RecordEncoder& records() { return encoder_; }

 private:
  // A column, and what it takes to gather its values.
  struct Source {
    enum class Kind { Integer, Numeric, Text, Other };  // the first two have the form Integer

    encode::GivenColumn* given;
    int attribute;  // from 0
    const ValueType* type;
    Kind kind;
  };

  void add_source(encode::GivenColumn& given);
  void add_value(const Source& source, Datum value, bool is_null);
  void add_array(const Source& source, Datum value, bool is_null);
  void add_other(const Source& source, Datum value, size_t index);
  std::string_view bytes_of(Datum value);
  std::string_view detoast(Datum value);
  [[noreturn]] void refuse_numeric(const Source& source, Datum value);
  Error refuse(const Source& source, const decode::Explanation& why, Datum value, Oid type);

  Datum datum_of(const table::Column& column, const decode::Values& values, size_t index);
  std::string output_of(Datum value, Oid type);

  bool needs_spelling(const table::Column& column) override;
  std::string spell(const table::Column& column, const decode::Values& values,
                    size_t index) override;
  std::string print(const table::Column& column, const decode::Values& values,
                    size_t index) override;
  bool are_same(const table::Column& column, const decode::Values& a, size_t i,
                const decode::Values& b, size_t j) override;

  std::shared_ptr<const BoundTable> table_;
  MemoryContext batch_memory_;
  ServerHost host_;
  encode::RecordEncoder encoder_;
  encode::GivenRows& given_;
  std::vector<Source> sources_;
  // The attributes that have no field, and their names.
  std::vector<std::pair<int, std::string>> unbound_;
  size_t bytes_ = 0;  // of the values that vary in size
};

}  // namespace cobol_fdw::pg
