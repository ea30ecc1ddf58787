// ANALYZE: a random sample of a table's rows.

#include <cmath>
#include <random>

#include "cobol_fdw/pg/exec/callbacks.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/table_reader.hpp"
#include "cobol_fdw/pg/plan/estimate.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/records/sample.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::pg {
namespace {

// The sample may take this much for each row that ANALYZE asks for: 59 MiB by default.
constexpr size_t kBytesPerWantedRow = 2048;

// Keeps an equal chance for each row that it is offered. Where rows are long, it keeps fewer.
class Reservoir {
 public:
  Reservoir(HeapTuple* rows, int wanted, uint64_t seed)
      : rows_(rows),
        capacity_(wanted),
        most_bytes_(wanted * kBytesPerWantedRow),
        random_(seed),
        memory_(CurrentMemoryContext) {}

  // Server-style.
  void offer(const TupleTableSlot* slot) {
    const uint64_t earlier = offered_++;
    if (earlier >= capacity_) {
      const uint64_t place = random_below(earlier + 1);
      if (place >= capacity_) return;
      remove(place);
    }
    MemoryContext previous = MemoryContextSwitchTo(memory_);
    rows_[size_] = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    bytes_ += GetMemoryChunkSpace(rows_[size_++]);
    MemoryContextSwitchTo(previous);

    while (bytes_ > most_bytes_ && size_ > 1) {
      remove(random_below(size_));
      capacity_ = size_;
    }
  }

  // How many records of this length are worth reading.
  uint64_t room_for(uint32_t record_length) const {
    return std::clamp<uint64_t>(most_bytes_ / std::max(record_length, 1U), 1, capacity_);
  }

  uint64_t offered() const { return offered_; }
  int size() const { return static_cast<int>(size_); }

 private:
  uint64_t random_below(uint64_t limit) {
    return std::uniform_int_distribution<uint64_t>(0, limit - 1)(random_);
  }

  void remove(uint64_t place) {
    bytes_ -= GetMemoryChunkSpace(rows_[place]);
    heap_freetuple(rows_[place]);
    rows_[place] = rows_[--size_];
  }

  HeapTuple* rows_;
  uint64_t capacity_;
  size_t most_bytes_;
  uint64_t size_ = 0;
  size_t bytes_ = 0;
  uint64_t offered_ = 0;
  std::mt19937_64 random_;
  MemoryContext memory_;
};

// As in postgres_fdw, ANALYZE uses the user mapping of the table's owner.
BoundTable as_its_owner_reads(Relation relation) {
  return BoundTable(relation, std::nullopt, relation->rd_rel->relowner);
}

// Offers the reservoir all rows, or those of some records, and returns how many the table has.
double sample_rows(Relation relation, Reservoir& reservoir, uint64_t seed) {
  const BoundTable table = as_its_owner_reads(relation);
  const TableOptions& options = table.table().options();
  std::vector<storage::Object> files = scan::find_files(options.input);

  std::optional<records::Sample> sample;
  if (options.shape.parents.empty()) {
    sample =
        records::open_sample(scan::input_of(options.input, files), scan::framing_of(table.table()),
                             reservoir.room_for(table.table().record_length()), seed);
  }
  const DescriptorReservation descriptor;
  TableReader reader(table, relation, CurrentMemoryContext);
  reader.read(sample ? scan::OpenInput{std::move(sample->reader), scan::names_of(files)}
                     : scan::open_input(table.table(), std::move(files)),
              [&](const TupleTableSlot* slot) { reservoir.offer(slot); });

  const auto rows = static_cast<double>(reservoir.offered());
  const auto records = static_cast<double>(reader.counters().records_read);
  return sample && records > 0 ? rows * static_cast<double>(sample->population) / records : rows;
}

int acquire_sample(Relation relation, int level, HeapTuple* rows, int wanted, double* live_rows,
                   double* dead_rows) {
  const auto seed = static_cast<uint64_t>(GetCurrentTimestamp());
  Reservoir reservoir(rows, wanted, seed);
  *live_rows = std::round(guard([&] { return sample_rows(relation, reservoir, seed); }));
  *dead_rows = 0;
  ereport(level, errmsg("\"%s\": about %.0f rows, %d in sample", RelationGetRelationName(relation),
                        *live_rows, reservoir.size()));
  return reservoir.size();
}

}  // namespace

bool analyze_table(Relation relation, AcquireSampleRowsFunc* acquire, BlockNumber* pages) {
  *pages = guard([&] {
    const storage::remote::Preview preview;
    return estimate_input(as_its_owner_reads(relation)).pages();
  });
  *acquire = acquire_sample;
  return true;
}

}  // namespace cobol_fdw::pg
