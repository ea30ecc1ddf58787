#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cobol_fdw/encode/read_back.hpp"
#include "cobol_fdw/encode/target_field.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"
#include "cobol_fdw/table/length_expression.hpp"

namespace cobol_fdw::encode {

// Makes the lengths of records agree with the fields that the option record_length_field names.
class RecordLength {
 public:
  RecordLength(const table::Table& table, const BatchPlan& plan, std::deque<TargetField>& targets,
               scan::RecordBatch& written, const Conventions& conventions);

  // Reads the fields from the batch, whose records must be long enough to have them.
  void read();

  // Works out a field that no row gives, and gives each record the length that its fields state.
  void settle(const GivenRows& given, RecordBuffer& records, const RecordBuffer* originals);

 private:
  struct Operand {
    const layout::Item* item;
    scan::FieldReader reader;
    FieldWriterPtr writer;  // null for a counter, which has been worked out already
    std::vector<const GivenColumn*> columns = {};
  };

  std::optional<int64_t> evaluate() const;
  void solve(Operand& unknown, uint32_t length, uint8_t* record, uint64_t row_number);

  const table::Table& table_;
  scan::RecordBatch& written_;
  table::LengthExpression expression_;
  std::deque<Operand> operands_;
  std::vector<int64_t> values_;
};

}  // namespace cobol_fdw::encode
