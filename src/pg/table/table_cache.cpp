#include "cobol_fdw/pg/table/table_cache.hpp"

#include <optional>
#include <vector>

namespace cobol_fdw::pg {
namespace {

constexpr size_t kMaxTables = 64;
constexpr size_t kMaxBytes = size_t{4} << 20;

struct KeptTable {
  Oid relation;
  std::shared_ptr<const BoundTable> table;
  size_t bytes;
};

// The one used last comes last. Any call to the server may remove some, through forget().
std::vector<KeptTable> kept_tables;
uint64_t changes = 0;

// A change to a column's name, type, options or constraints invalidates its relation. A backend
// that has fallen behind is told that all relations are invalid.
void forget(Datum /*argument*/, Oid relation) noexcept {
  ++changes;
  std::erase_if(kept_tables, [&](const KeptTable& kept) {
    return kept.relation == relation || !OidIsValid(relation);
  });
}

void count_change(Datum /*argument*/, int /*cache*/, uint32 /*hash*/) noexcept {
  ++changes;
}

std::optional<KeptTable> take(Oid relation) {
  const auto place = std::ranges::find(kept_tables, relation, &KeptTable::relation);
  if (place == kept_tables.end()) return std::nullopt;
  KeptTable kept = std::move(*place);
  kept_tables.erase(place);
  return kept;
}

void keep(const KeptTable& latest) {
  if (latest.bytes > kMaxBytes) return;
  kept_tables.push_back(latest);
  size_t bytes = 0;
  for (const KeptTable& kept : kept_tables) bytes += kept.bytes;
  while (bytes > kMaxBytes || kept_tables.size() > kMaxTables) {
    bytes -= kept_tables.front().bytes;
    kept_tables.erase(kept_tables.begin());
  }
}

bool is_current(const table::Table& table, const TableOptions& options) {
  return table.options() == options && table.copybook().is_current(options);
}

}  // namespace

std::shared_ptr<const BoundTable> current_table(Oid relation,
                                                const std::optional<std::string>& filename,
                                                Oid reader) {
  // Taking the lock brings in the invalidations, and holding it keeps the columns as they are.
  const OpenRelation open(relation);
  std::optional<KeptTable> kept = take(relation);
  if (!kept ||
      !is_current(kept->table->table(), with_file(read_options(open.get(), reader), filename))) {
    const auto table = std::make_shared<const BoundTable>(open.get(), filename, reader);
    kept = {relation, table, table->memory()};
  }
  keep(*kept);
  return kept->table;
}

uint64_t catalog_changes() {
  return changes;
}

void watch_table_changes() {
  for (const int cache : {FOREIGNSERVEROID, FOREIGNTABLEREL, AUTHOID, AUTHMEMROLEMEM})
    CacheRegisterSyscacheCallback(cache, count_change, 0);
  CacheRegisterRelcacheCallback(forget, 0);
}

}  // namespace cobol_fdw::pg
