#include "cobol_fdw/pg/modify/table_writer.hpp"

#include <utility>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/storage/pattern.hpp"

namespace cobol_fdw::pg {
namespace {

using Ending = FileChange::Ending;
using Start = records::Appender::Start;

std::shared_ptr<const BoundTable> writable_table(Relation relation) {
  std::shared_ptr<const BoundTable> table = current_table(RelationGetRelid(relation));
  check_writable(table->table().options(), table->name());
  return table;
}

std::shared_ptr<const records::FileFormat> format_of(const table::Table& table,
                                                     const records::Framing& framing) {
  const TableOptions& options = table.options();
  // Tables with one copybook and the same rules, such as those of one IMPORT, measure alike.
  std::string measure = framing.measure
                            ? concat(table.copybook().fingerprint(),
                                     options.shape.rules.value_or(join(options.shape.layouts, ",")))
                            : "";
  return std::make_shared<const records::FileFormat>(
      framing, storage::compression_of(options.input.filename.value(), options.input.compression),
      std::move(measure));
}

class OneBatch final : public records::Reader {
 public:
  explicit OneBatch(const records::Batch& batch) : batch_(batch), remaining_(batch.size()) {}

  const records::Batch* next() override { return count_remaining() > 0 ? &batch_ : nullptr; }
  uint64_t count_remaining() override { return std::exchange(remaining_, 0); }
  uint64_t bytes_read() const override { return 0; }
  uint64_t bytes_total() const override { return 0; }

 private:
  records::Batch batch_;
  uint64_t remaining_;
};

}  // namespace

void check_writable(const TableOptions& options, const std::string& table) {
  const auto refuse = [&](ErrorKind kind, std::string detail, std::string hint) {
    throw Error(kind, concat("cannot write to foreign table ", quote(table)))
        .with_detail(std::move(detail))
        .with_hint(std::move(hint));
  };
  const InputOptions& input = options.input;
  const RecordOptions& records = options.records;
  if (!options.server_is_updatable) {
    refuse(ErrorKind::NotSupported, "Its server is not updatable.",
           "Set the option updatable to 'true' on a server with a directory of its own.");
  }
  if (!options.table_is_updatable)
    refuse(ErrorKind::NotReady, "Its option updatable is false.", "");
  if (input.program) refuse(ErrorKind::NotSupported, "It reads the output of a program.", "");
  if (is_remote(input))
    refuse(ErrorKind::NotSupported,
           "Its server's directory is a URL, and only local files are written.", "");
  if (!input.filename) refuse(ErrorKind::NotReady, "It has no option filename.", "");
  if (input.filename->starts_with('/')) {
    refuse(ErrorKind::PermissionDenied, "Its filename is an absolute path.",
           "Give a path relative to the server's directory.");
  }
  if (storage::has_wildcard(*input.filename))
    refuse(ErrorKind::NotSupported, "Its filename is a glob.",
           "Set the option filename to one file.");
  if (options.own.contains("slice"))
    refuse(ErrorKind::NotSupported, "It has the option slice, and so shows only part of its file.",
           "");
  const std::pair<std::string_view, uint64_t> skipped[] = {
      {"header_bytes", records.header_bytes},
      {"header_records", records.header_records},
      {"trailer_bytes", records.trailer_bytes},
      {"trailer_records", records.trailer_records}};
  for (const auto& [option, count] : skipped) {
    if (count == 0) continue;
    refuse(ErrorKind::NotSupported,
           concat("It has the option ", option, ", and so skips part of its file."),
           "Write the header, the details and the trailer through tables of their own, in one "
           "transaction.");
  }
  check_rows_are_records(options, table);
}

TableWriter::TableWriter(Relation relation, CommandId command_id, MemoryContext memory)
    : relation_(relation),
      memory_(memory),
      table_(writable_table(relation)),
      framing_(scan::framing_of(table_->table())),
      format_(format_of(table_->table(), framing_)),
      file_(FileChange::of(table_->table().options().input)) {
  command = command_id;
}

RowEncoder& TableWriter::rows() {
  return rows_ ? *rows_ : rows_.emplace(table_, RelationGetDescr(relation_), memory_);
}

// A framing error may quote the file, which the user need not be allowed to read.
void TableWriter::start_turn(Start start) {
  state_ = &file_->take_turn(*this);
  const bool is_untouched = state_->content.draft == nullptr;
  const Oid relation = RelationGetRelid(relation_);
  withholding_secrets({relation, relation}, nullptr, [&] {
    appender_.emplace(file_->destination(), state_->content, framing_, format_,
                      table_->table().options().input.compression.has_value(), start);
  });
  const bool has_trailer =
      is_untouched && state_->content.records > 0 && table_->table().shape().uses_last();
  if (start == Start::Afresh || has_trailer)
    state_->ending = has_trailer ? Ending::MustEndFile : Ending::Any;
}

void TableWriter::end_turn() {
  if (!appender_) return;
  if (rows_ && rows_->size() > 0) write_rows(true);
  const Oid relation = RelationGetRelid(relation_);
  withholding_secrets({relation, relation}, nullptr, [&] { appender_->seal(); });
  appender_.reset();
}

void TableWriter::add(const TupleTableSlot* slot, uint64_t row_number) {
  if (!file_->has_turn(*this)) start_turn(Start::AtEnd);
  if (rows().is_full()) write_rows(false);
  rows_->add(slot->tts_values, slot->tts_isnull, row_number);
}

const records::Batch& TableWriter::encode(bool closes_file) {
  const records::Batch& batch =
      rows_->records().encode({state_->content.records == 0, closes_file});
  if (const std::optional<records::Unframable> fault = appender_->check(batch)) {
    const Error& why = fault->why;
    throw rows_->records().blame(fault->record, fault->byte,
                                 {why.kind, why.message, why.detail, why.hint});
  }
  return batch;
}

// Under a rule WHEN LAST, a record may read back only at the end of its file, or only before it.
const records::Batch& TableWriter::encode_last() {
  encode::RecordEncoder& records = rows_->records();
  const auto try_place = [&](bool closes_file) {
    const size_t hidden = records.hidden_values_at({state_->content.records == 0, closes_file});
    return std::pair(
        hidden, std::string(hidden < SIZE_MAX ? as_text(records.last_records().record(0)) : ""));
  };
  const auto last = try_place(true);
  const auto inner = try_place(false);
  if (last.first < inner.first) {
    state_->ending = Ending::MustEndFile;
  } else if (last != inner) {
    state_->ending = Ending::MustBeFollowed;
  }
  return encode(state_->ending == Ending::MustEndFile);
}

// After an error the rows are still held, since the error may be caught in a function that only
// happened to read the file.
records::Batch TableWriter::write_rows(bool may_end_file) {
  if (state_->ending == Ending::MustEndFile) {
    throw Error(ErrorKind::InvalidValue,
                concat("cannot add records to file ", quote(file_->destination().path())))
        .with_detail("Its last record would no longer meet the rule WHEN LAST.")
        .with_hint("Truncate the table, and write the whole file in one transaction.");
  }
  try {
    state_->ending = Ending::Any;
    records::Batch batch =
        may_end_file && table_->table().shape().uses_last() ? encode_last() : encode(false);
    batch.first_number = {state_->content.records};
    appender_->write(batch);
    rows_->clear();
    return batch;
  } catch (Error& error) {
    if (error.context.empty())
      error.context = concat("writing to foreign table ", quote(table_->name()));
    throw;
  } catch (const TypeError& error) {
    throw error.error;
  }
}

TupleTableSlot* TableWriter::write_and_read_back(TupleTableSlot* added) {
  const records::Batch batch = write_rows(true);
  if (!reader_) {
    reader_.emplace(*table_, relation_, memory_);
    const MemoryScope scope(memory_);
    read_slot_ = call_server(
        [&] { return MakeSingleTupleTableSlot(reader_->descriptor(), &TTSOpsVirtual); });
  }
  TupleTableSlot* result = added;
  try {
    reader_->read({std::make_unique<OneBatch>(batch), {file_->destination().path()}},
                  [&](TupleTableSlot* row) { result = ExecCopySlot(read_slot_, row); });
  } catch (const Error&) {
    // A copy may have bad values, and is then given as it was inserted.
    return added;
  }
  // A record's offset is not known while its block is open.
  for (const table::Column& column : table_->table().columns()) {
    if (column.origin.metadata == MetadataColumn::RecordOffset)
      read_slot_->tts_isnull[table_->attribute(column.index).number - 1] = true;
  }
  return result;
}

void TableWriter::finish() {
  if (!file_->exists()) return truncate();
  if (file_->has_turn(*this)) file_->end_turn();
}

void TableWriter::truncate() {
  start_turn(Start::Afresh);
  file_->end_turn();
  file_->forget_history();
}

}  // namespace cobol_fdw::pg
