#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/table/table.hpp"

// What records/ needs to know of a table.
namespace cobol_fdw::scan {

// Lists a table's files, which fixes them and their sizes for a scan. Only allow_empty lets
// the list be empty.
std::vector<storage::Object> find_files(const InputOptions& options);

records::Input input_of(const InputOptions& options, std::vector<storage::Object> files);

// The indexes of the files that a scan opens: not those of other slices, nor skipped ones.
std::vector<size_t> files_of_slice(const InputOptions& options,
                                   const std::vector<storage::Object>& files);

// Throws where the options do not suit each other or the layout. The table must outlive the result.
records::Framing framing_of(const table::Table& table);

// Measures the records of record_format 'computed'.
records::Measure make_measure(const table::Table& table);

// Records, and the names of the files that they come from, if they do.
struct OpenInput {
  std::unique_ptr<records::Reader> reader;
  std::vector<std::string> file_names;
  bool is_plain = false;   // every file can be read from any offset
  bool may_stall = false;  // the records come as they are made, so the next may be long in coming
};

std::vector<std::string> names_of(const std::vector<storage::Object>& files);

// The number of the first fixed record whose `record_offset` is at least this.
uint64_t first_number_from(const table::Table& table, uint64_t offset);

// Records outside `wanted` may or may not be delivered.
OpenInput open_input(const table::Table& table, std::vector<storage::Object> files,
                     records::SharedCursor* cursor = nullptr, records::RecordRange wanted = {});

// Opens all that some input options name, which need not be the table's own.
OpenInput open_input(const table::Table& table, const InputOptions& input,
                     std::vector<storage::Object> files);

// Opens one record that is held in memory.
OpenInput open_record(Bytes record);

}  // namespace cobol_fdw::scan
