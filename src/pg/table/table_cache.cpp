#include "cobol_fdw/pg/table/table_cache.hpp"

#include <vector>

namespace cobol_fdw::pg {
namespace {

constexpr size_t kMostTables = 64;
constexpr size_t kMostBytes = size_t{4} << 20;

struct KeptTable {
  Oid relation;
  std::shared_ptr<const BoundTable> table;
  size_t bytes;
};

// The one used last comes last. Any call to the server may remove some, through forget().
std::vector<KeptTable> kept_tables;

// A change to a column's name, type, options or constraints invalidates its relation.
void forget(Datum /*argument*/, Oid relation) noexcept {
  std::erase_if(kept_tables, [&](const KeptTable& kept) {
    return kept.relation == relation || !OidIsValid(relation);
  });
}

std::shared_ptr<const BoundTable> take(Oid relation) {
  const auto kept = std::ranges::find(kept_tables, relation, &KeptTable::relation);
  if (kept == kept_tables.end()) return nullptr;
  std::shared_ptr<const BoundTable> table = std::move(kept->table);
  kept_tables.erase(kept);
  return table;
}

void keep(Oid relation, const std::shared_ptr<const BoundTable>& table) {
  size_t bytes = table->memory();
  if (bytes > kMostBytes) return;
  kept_tables.push_back({relation, table, bytes});
  bytes = 0;
  for (const KeptTable& kept : kept_tables) bytes += kept.bytes;
  while (bytes > kMostBytes || kept_tables.size() > kMostTables) {
    bytes -= kept_tables.front().bytes;
    kept_tables.erase(kept_tables.begin());
  }
}

bool is_current(const scan::Table& table, const TableOptions& options) {
  return table.options() == options && table.copybook().is_current(options);
}

}  // namespace

std::shared_ptr<const BoundTable> current_table(Oid relation) {
  // Taking the lock brings in the invalidations, and holding it keeps the columns as they are.
  const OpenRelation open(relation);
  std::shared_ptr<const BoundTable> table = take(relation);
  if (table == nullptr || !is_current(table->table(), read_options(open.get()))) {
    table = std::make_shared<const BoundTable>(open.get());
  }
  keep(relation, table);
  return table;
}

void watch_table_changes() {
  CacheRegisterRelcacheCallback(forget, 0);
}

}  // namespace cobol_fdw::pg
