// cobol_inspect: one record, field by field.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/checking_host.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/pg/values/printing.hpp"
#include "cobol_fdw/probe/record_listing.hpp"
#include "cobol_fdw/scan/input.hpp"

namespace cobol_fdw::pg {
namespace {

// Each file numbers its records from 0, so a number means nothing among several.
void check_is_one(const std::vector<storage::Object>& files) {
  if (files.empty()) throw Error(ErrorKind::FileNotFound, "there is no file to inspect");
  if (files.size() == 1) return;
  throw Error(ErrorKind::OptionValue,
              concat("cannot tell which of ", files.size(), " files is meant"))
      .with_hint("Name one file in the argument filename. The function cobol_files lists them.");
}

class FieldPrinter {
 public:
  FieldPrinter(const BoundTable& table, ResultSet& result)
      : table_(table), result_(result), memory_(make_child_context(CurrentMemoryContext)) {}

  void add(const probe::ListedField& field) {
    const auto number = [](std::optional<uint32_t> known) {
      return known ? ResultSet::Cell(int64_t{*known}) : ResultSet::Cell();
    };
    result_.add({field.path, number(field.position), number(field.length), field.picture,
                 to_hex(field.bytes), field.characters, value_of(field), field.problem});
  }

 private:
  NullableDatum value_of(const probe::ListedField& field) {
    if (field.value == nullptr) return {0, true};
    MemoryContextReset(memory_);
    const MemoryScope scope(memory_);
    const table::Column* column = field.column;
    if (column == nullptr) return maker_.make(*field.value, layout::ColumnType())[0];
    return printed(maker_.make(*field.value, column->type)[0],
                   table_.value_type(column->index).base);
  }

  const BoundTable& table_;
  ResultSet& result_;
  MemoryContext memory_;
  DatumMaker maker_;
};

void inspect(Oid relation, int64_t number, const std::optional<std::string>& filename,
             ResultSet& result) {
  check_may_select(relation);
  if (filename) check_may_read_file(*filename, relation);
  if (number < 0) {
    throw Error(ErrorKind::OptionValue, "record number cannot be negative")
        .with_detail("The records of each file are numbered from 0.");
  }
  const BoundTable bound(OpenRelation(relation).get(), filename);
  InputOptions input = bound.table().options().input;
  input.slice = {};
  const probe::Disclosure disclosure = may_see_whole_input(relation, input)
                                           ? probe::Disclosure::Everything
                                           : probe::Disclosure::Columns;
  const DescriptorReservation descriptor;
  CheckingHost host(bound, CurrentMemoryContext);
  FieldPrinter printer(bound, result);
  withholding_secrets({relation, relation}, &bound, [&] {
    auto files = files_for_statement(result.statement(), input);
    check_is_one(files);
    probe::list_record(bound.table(), host, scan::input_of(input, std::move(files)), number,
                       disclosure, [&](const probe::ListedField& field) { printer.add(field); });
  });
}

}  // namespace
}  // namespace cobol_fdw::pg

// It cannot be strict, since the file name is usually NULL.
SQL_FUNCTION(cobol_inspect) {
  using namespace cobol_fdw::pg;
  const char* filename = PG_ARGISNULL(2) ? nullptr : text_to_cstring(PG_GETARG_TEXT_PP(2));
  guard([&] {
    ResultSet result(fcinfo);
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) return;
    inspect(PG_GETARG_OID(0), PG_GETARG_INT64(1),
            filename != nullptr ? std::optional(to_utf8(filename)) : std::nullopt, result);
  });
  return 0;
}
