// cobol_profile: the NULLs, bad values and range of each column, and a better definition for it.

#include <array>
#include <deque>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/words.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/pg/values/printing.hpp"
#include "cobol_fdw/probe/profile.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;

// Also reads as dates the columns that are not dates yet.
class ProfilingHost final : public ServerHost {
 public:
  ProfilingHost(const BoundTable& table, MemoryContext memory)
      : ServerHost(table, memory), memory_(memory) {}

  DecoderPtr complete(const table::Column& column, DecoderPtr decoder) override {
    if (column.type.kind != layout::TypeKind::Date || !decoder->needs_server()) {
      return ServerHost::complete(column, std::move(decoder));
    }
    if (!database_takes_utf8()) decoder = with_transcoding(std::move(decoder));
    const ValueType date{DATEOID, DATEOID, -1, sizeof(DateADT), true, TYPALIGN_INT};
    return with_parsing(std::move(decoder), column, date, memory_);
  }

 private:
  MemoryContext memory_;
};

// Sets `rows` to those of the least and the greatest key, if any row has a value.
template <typename KeyOf>
void find_extreme_rows(const Values& values, KeyOf key_of, std::vector<uint32_t>& rows) {
  uint32_t row = 0;
  while (row < values.count && values.status[row] != Status::Ok) ++row;
  if (row == values.count) return;
  rows.assign(2, row);
  auto least = key_of(row);
  auto greatest = least;
  for (; row < values.count; ++row) {
    const auto key = key_of(row);
    if ((key >= least && key <= greatest) || values.status[row] != Status::Ok) continue;
    const bool is_least = key < least;
    (is_least ? least : greatest) = key;
    rows[is_least ? 0 : 1] = row;
  }
}

// Most comparisons are settled by the first bytes, as a number. Decoded text has a margin after it.
std::pair<uint64_t, std::string_view> text_key(std::string_view text) {
  constexpr size_t kWord = sizeof(uint64_t);
  if (text.empty()) return {0, text};
  const uint64_t word = decode::load_word<std::endian::big>(as_bytes(text).data());
  return {word & (UINT64_MAX << 8 * (kWord - std::min(text.size(), kWord))), text};
}

// The least and the greatest value of a column, in the order of its type and collation.
class Extremes {
 public:
  Extremes(const BoundTable& table, size_t column)
      : type_(table.value_type(column)),
        memory_(CurrentMemoryContext),
        is_json_(table.column(column).is_json) {
    call_server([&] {
      Oid declared = InvalidOid;
      int32 modifier = -1;
      get_atttypetypmodcoll(table.relation(), table.attribute(column).number, &declared, &modifier,
                            &collation_);
      orders_by_bytes_ = !OidIsValid(collation_) || orders_by_bytes(collation_);
      compare_ = &lookup_type_cache(type_.base, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
    });
  }

  // What the comparisons allocate is left in the current memory context.
  void add(Values& values, const layout::ColumnType& type) {
    if (!OidIsValid(compare_->fn_oid) || is_json_) return;
    find_candidates(values);
    if (candidates_.empty()) return;
    const DatumColumn datums = maker_.make(values, type);
    call_server([&] {
      for (const uint32_t row : candidates_) {
        keep_if_beyond(least_, datums[row].value, -1);
        keep_if_beyond(greatest_, datums[row].value, 1);
      }
    });
  }

  NullableDatum least() const { return printed(least_, type_.base); }
  NullableDatum greatest() const { return printed(greatest_, type_.base); }

 private:
  // Lists the few rows of a batch that the server has to compare.
  void find_candidates(const Values& values) {
    candidates_.clear();
    if (values.form == Form::Integer) {
      find_extreme_rows(
          values, [&](size_t row) { return values.integers[row]; }, candidates_);
    } else if (values.form == Form::Wide) {
      find_extreme_rows(
          values, [&](size_t row) { return values.wides[row]; }, candidates_);
    } else if (values.form == Form::Float) {
      // NaN is above all other numbers.
      const auto key_of = [&](size_t row) {
        const double number = values.floats[row];
        return std::pair(std::isnan(number), std::isnan(number) ? 0 : number);
      };
      find_extreme_rows(values, key_of, candidates_);
    } else if (values.form == Form::Text && orders_by_bytes_) {
      find_extreme_rows(
          values, [&](size_t row) { return text_key(values.text(row)); }, candidates_);
    } else {
      list_without_repeats(values);
    }
  }

  // A collation is slow, and texts tend to repeat.
  void list_without_repeats(const Values& values) {
    std::array<std::optional<std::string_view>, 256> seen = {};
    for (uint32_t row = 0; row < values.count; ++row) {
      if (values.status[row] != Status::Ok) continue;
      if (values.form == Form::Text) {
        const std::string_view text = values.text(row);
        auto& slot = seen[std::hash<std::string_view>()(text) % seen.size()];
        if (std::exchange(slot, text) == text) continue;
      }
      candidates_.push_back(row);
    }
  }

  // Server-style.
  void keep_if_beyond(NullableDatum& extreme, Datum value, int64_t direction) {
    if (!extreme.isnull) {
      const int32 order =
          DatumGetInt32(FunctionCall2Coll(compare_, collation_, value, extreme.value));
      if (order * direction <= 0) return;
      if (!type_.is_by_value) pfree(DatumGetPointer(extreme.value));
    }
    MemoryContext previous = MemoryContextSwitchTo(memory_);
    extreme = {datumCopy(value, type_.is_by_value, type_.length), false};
    MemoryContextSwitchTo(previous);
  }

  const ValueType& type_;
  MemoryContext memory_;
  bool is_json_;
  Oid collation_ = InvalidOid;
  bool orders_by_bytes_ = true;
  FmgrInfo* compare_ = nullptr;
  DatumMaker maker_;
  std::vector<uint32_t> candidates_;
  NullableDatum least_ = {0, true};
  NullableDatum greatest_ = {0, true};
};

// Names may hold line ends, which would end a comment.
std::string comment_sql(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return "-- " + text;
}

// A statement that runs as it is, or a comment, or both.
std::string suggestion_sql(const BoundTable& table, size_t index, const probe::Proposal& proposal) {
  const Attribute& attribute = table.attribute(index);
  const std::string column = concat(" ALTER ", identifier_sql(attribute.definition.name));
  std::vector<std::string> actions;
  std::optional<std::string> obstacle;
  if (!proposal.type.empty()) {
    const std::string type = proposal.type == "text" ? type_sql(proposal.type) : proposal.type;
    actions.push_back(concat(column, " TYPE ", type, table.column(index).is_array ? "[]" : ""));
    obstacle = table.has_domain(index) ? "it has a domain"
                                       : retyping_obstacle(table.relation(), attribute);
    if (!obstacle) obstacle = expression_over(table.relation(), attribute);
  }
  if (!proposal.settings.empty()) {
    actions.push_back(column + options_sql(proposal.settings, &attribute.definition.settings));
  }

  std::vector<std::string> parts;
  if (!actions.empty())
    parts.push_back(concat(alter_sql(table.relation()), join(actions, ","), ";"));
  if (obstacle) {
    parts = {comment_sql(concat("The column cannot simply be retyped, because ", *obstacle,
                                ". Otherwise: ", parts.front()))};
  }
  if (!proposal.remark.empty()) parts.push_back(comment_sql(proposal.remark));
  return join(parts, " ");
}

void profile(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const BoundTable bound(relation);
  const std::vector<size_t> columns = bound.all_columns();

  TableOptions options = bound.table().options();
  options.on_error = OnError::Null;
  options.reject_limit.reset();
  table::Table tolerant(std::move(options), &bound.table());
  if (tolerant.copybook().fingerprint() != bound.table().copybook().fingerprint()) {
    throw bound.just_changed();
  }
  std::deque<Extremes> extremes;
  for (const size_t column : columns) {
    tolerant.add_column(bound.attribute(column).definition);
    extremes.emplace_back(bound, column);
  }

  const DescriptorReservation descriptor;
  ProfilingHost host(bound, CurrentMemoryContext);
  MemoryContext batch_memory = make_child_context(CurrentMemoryContext);
  const auto add_values = [&](const table::Column& column, Values& values) {
    MemoryContextReset(batch_memory);
    const MemoryScope scope(batch_memory);
    extremes[column.index].add(values, column.type);
  };
  const auto profiles = withholding_secrets({relation, relation}, &bound, [&] {
    auto files = files_for_statement(result.statement(), tolerant.options().input);
    return probe::profile_table(tolerant, host, chosen_kernels(),
                                scan::open_input(tolerant, std::move(files)), add_values);
  });

  for (const Attribute& attribute : read_attributes(OpenRelation(relation).get())) {
    const std::string& name = attribute.definition.name;
    const std::optional<size_t> column = bound.column_of(attribute.number);
    if (!column) {
      // Under missing_fields 'null', a column without a field is NULL in every row.
      result.add({name, static_cast<int64_t>(profiles.rows), int64_t{0}, {}, {}, {}});
      continue;
    }
    const probe::ColumnProfile& found = profiles.columns[*column];
    result.add({name, static_cast<int64_t>(found.nulls), static_cast<int64_t>(found.bad_values),
                extremes[*column].least(), extremes[*column].greatest(),
                suggestion_sql(bound, *column, found.proposal)});
  }
}

}  // namespace
}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_profile) {
  using namespace cobol_fdw::pg;
  SPI_connect();
  guard([&] {
    ResultSet result(fcinfo);
    profile(PG_GETARG_OID(0), result);
  });
  SPI_finish();
  return 0;
}
