#include "cobol_fdw/pg/plan/estimate.hpp"

#include <limits>

#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/scan/row_producer.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::pg {
namespace {

// These figures are typical of extracts, and of the three compressors.
constexpr double kCompressionRatio = 5;
constexpr double kBytesReadPerOperator = 80;
constexpr double kBytesDecompressedPerOperator = 4;

double average_count(const layout::Item& table) {
  return table.has_depending_on() ? (table.entry->occurs->min + table.occurs) / 2.0 : table.occurs;
}

double average_record_size(const table::Table& table) {
  const RecordFormat format = table.options().record_format();
  double size = table.record_length();
  if (format == RecordFormat::Fixed) return size;
  for (const layout::Item* elastic : table.layout().variable_items()) {
    size -= (elastic->occurs - average_count(*elastic)) * elastic->field.size;
  }
  const double framing = format == RecordFormat::Variable ? 4
                         : format == RecordFormat::Text   ? 1
                                                          : 0;
  return std::max(size, table.record_length() / 2.0) + framing;
}

double rows_per_record(const table::Shape& shape) {
  double rows = 1;
  for (const layout::Item* view : shape.chosen()) {
    if (shape.has_rule(*view)) rows /= static_cast<double>(shape.rules_of(*view)->rules.size());
  }
  for (const layout::Item* table : layout::occurs_items_of(*shape.row().item)) {
    rows *= average_count(*table);
  }
  return rows;
}

std::vector<storage::Object> files_if_any(const InputOptions& options) {
  try {
    if (!storage::storage_for(options)->abilities().lists_cheaply) return {};
    const storage::remote::Preview preview;
    return scan::find_files(options);
  } catch (const Error&) {
    return {};  // the scan will say why
  }
}

}  // namespace

std::shared_ptr<const BoundTable> table_to_plan(PlannerInfo* root, const RelOptInfo* rel,
                                                const std::optional<std::string>& filename) {
  const Oid relation = planner_rt_fetch(rel->relid, root)->relid;
  check_may_plan(root, relation);
  const storage::remote::Preview preview;
  return current_table(relation, filename, rel->userid);
}

InputEstimate estimate_input(const BoundTable& bound) {
  const table::Table& table = bound.table();
  const TableOptions& options = table.options();
  const records::Input input = scan::input_of(options.input, files_if_any(options.input));
  const std::vector<storage::Object>& files = input.files;

  InputEstimate estimate;
  double plain_bytes = files.empty() ? estimate.stored_bytes : 0;
  double compressed_bytes = 0;
  for (const storage::Object& file : files) {
    (input.is_plain(file) ? plain_bytes : compressed_bytes) +=
        static_cast<double>(file.stamp.size) / options.input.slice.count;
  }
  const double decompressed_bytes = compressed_bytes * kCompressionRatio;
  const double bytes = plain_bytes + decompressed_bytes;

  estimate.stored_bytes = plain_bytes + compressed_bytes;
  estimate.records = bytes / std::max(average_record_size(table), 1.0);
  estimate.rows = estimate.records * rows_per_record(table.shape());
  estimate.is_exact =
      !files.empty() && compressed_bytes == 0 && scan::has_row_for_each_record(table);
  estimate.read_cost = cpu_operator_cost * (bytes / kBytesReadPerOperator +
                                            decompressed_bytes / kBytesDecompressedPerOperator) +
                       estimate.records * batch_operation_cost();
  if (scan::ErrorPolicy::skips_bad_records(table)) {
    estimate.read_cost +=
        estimate.records * static_cast<double>(table.columns().size()) * decode_cost();
  }

  const bool is_divisible = compressed_bytes == 0 && options.shape.parents.empty() &&
                            (options.record_format() == RecordFormat::Fixed ||
                             options.record_format() == RecordFormat::Variable);
  estimate.divisions = is_divisible && !files.empty() ? std::numeric_limits<int>::max()
                                                      : static_cast<double>(files.size());
  return estimate;
}

}  // namespace cobol_fdw::pg
