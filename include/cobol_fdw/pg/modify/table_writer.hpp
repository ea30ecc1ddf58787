#pragma once

#include <memory>
#include <optional>

#include "cobol_fdw/pg/exec/table_reader.hpp"
#include "cobol_fdw/pg/modify/file_change.hpp"
#include "cobol_fdw/pg/modify/row_encoder.hpp"

namespace cobol_fdw::pg {

// Throws unless a table's options allow it to be written.
void check_writable(const TableOptions& options, const std::string& table);

// Writes one statement's rows to a table's file, a batch at a time. It is called from C++.
class TableWriter final : FileChange::Writer {
 public:
  // Waits for the file's other writers. `memory` must outlast its use.
  TableWriter(Relation relation, CommandId command_id, MemoryContext memory);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter() override { file_->forget(*this); }

  void list_only(const Bitmapset* listed, const Bitmapset* settable) {
    rows().list_only(listed, settable);
  }
  bool lists_record(const Bitmapset* listed) { return rows().lists_record(listed); }

  // The slot must have all its attributes.
  void add(const TupleTableSlot* slot, uint64_t row_number);

  bool last_may_read_otherwise() { return rows_->records().may_read_otherwise(rows_->size() - 1); }

  // Writes the row that was added last, and gives it as a query would. It lasts until the next
  // call.
  TupleTableSlot* write_and_read_back(TupleTableSlot* added);

  void finish();
  void truncate();

 private:
  RowEncoder& rows();
  void start_turn(records::Appender::Start start);
  void end_turn() override;
  const records::Batch& encode(bool closes_file);
  const records::Batch& encode_last();
  records::Batch write_rows(bool may_end_file);

  Relation relation_;
  MemoryContext memory_;
  std::shared_ptr<const BoundTable> table_;
  records::Framing framing_;
  std::shared_ptr<const records::FileFormat> format_;
  std::optional<RowEncoder> rows_;
  std::shared_ptr<FileChange> file_;
  FileChange::State* state_ = nullptr;
  std::optional<records::Appender> appender_;
  std::optional<TableReader> reader_;
  TupleTableSlot* read_slot_ = nullptr;
};

}  // namespace cobol_fdw::pg
