// ANALYZE: a random sample of a table's rows.

#include <cmath>
#include <random>

#include "cobol_fdw/pg/exec/callbacks.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/table_reader.hpp"
#include "cobol_fdw/pg/plan/estimate.hpp"
#include "cobol_fdw/pg/server/memory.hpp"

namespace cobol_fdw::pg {
namespace {

// Keeps an equal chance for each row that it is offered.
class Reservoir {
 public:
  Reservoir(HeapTuple* rows, int capacity, uint64_t seed)
      : rows_(rows), capacity_(capacity), random_(seed), memory_(CurrentMemoryContext) {}

  // Server-style.
  void offer(const TupleTableSlot* slot) {
    const uint64_t earlier = offered_++;
    const uint64_t place = earlier < capacity_
                               ? earlier
                               : std::uniform_int_distribution<uint64_t>(0, earlier)(random_);
    if (place >= capacity_) return;
    if (earlier >= capacity_) heap_freetuple(rows_[place]);
    MemoryContext previous = MemoryContextSwitchTo(memory_);
    rows_[place] = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    MemoryContextSwitchTo(previous);
  }

  uint64_t offered() const { return offered_; }
  int size() const { return static_cast<int>(std::min(offered_, capacity_)); }

 private:
  HeapTuple* rows_;
  uint64_t capacity_;
  uint64_t offered_ = 0;
  std::mt19937_64 random_;
  MemoryContext memory_;
};

// Offers the reservoir all rows, or those of some records, and returns how many the table has.
double sample_rows(Relation relation, Reservoir& reservoir, int wanted, uint64_t seed) {
  const BoundTable table(relation);
  const TableOptions& options = table.table().options();
  std::vector<records::DataFile> files = scan::find_files(options.input);

  std::optional<records::Sample> sample;
  if (options.shape.parents.empty()) {
    sample = records::open_sample(scan::input_of(options, files), scan::framing_of(table.table()),
                                  wanted, seed);
  }
  const DescriptorReservation descriptor;
  TableReader reader(table, relation, CurrentMemoryContext);
  reader.read(sample ? scan::Feed{std::move(sample->reader), scan::names_of(files)}
                     : scan::open_feed(table.table(), std::move(files)),
              [&](const TupleTableSlot* slot) { reservoir.offer(slot); });

  const auto rows = static_cast<double>(reservoir.offered());
  const auto records = static_cast<double>(reader.tally().records_read);
  return sample && records > 0 ? rows * static_cast<double>(sample->population) / records : rows;
}

int acquire_sample(Relation relation, int level, HeapTuple* rows, int wanted, double* live_rows,
                   double* dead_rows) {
  const auto seed = static_cast<uint64_t>(GetCurrentTimestamp());
  Reservoir reservoir(rows, wanted, seed);
  *live_rows = std::round(guard([&] { return sample_rows(relation, reservoir, wanted, seed); }));
  *dead_rows = 0;
  ereport(level, errmsg("\"%s\": about %.0f rows, %d in sample", RelationGetRelationName(relation),
                        *live_rows, reservoir.size()));
  return reservoir.size();
}

}  // namespace

bool analyze_table(Relation relation, AcquireSampleRowsFunc* acquire, BlockNumber* pages) {
  *pages = guard([&] { return estimate_input(BoundTable(relation)).pages(); });
  *acquire = acquire_sample;
  return true;
}

}  // namespace cobol_fdw::pg
