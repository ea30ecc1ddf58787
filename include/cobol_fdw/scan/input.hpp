#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cobol_fdw/records/reader.hpp"
#include "cobol_fdw/table/table.hpp"

// What records/ needs to know of a table.
namespace cobol_fdw::scan {

// Lists a table's files, which fixes them and their sizes for a scan. A program has none.
std::vector<records::DataFile> find_files(const InputOptions& options);

// Whether the bytes can be read at any place: they are in files, and none is compressed.
bool is_plain(const InputOptions& options, const std::vector<records::DataFile>& files);

records::Input input_of(const TableOptions& options, std::vector<records::DataFile> files);

// Throws where the options do not suit each other or the layout. The table must outlive the result.
records::Framing framing_of(const table::Table& table);

// For record_format 'computed'.
records::Measure make_measure(const table::Table& table);

// Whether the fields that hold characters are plainly ASCII in these records.
bool looks_like_ascii(const table::Table& table, const records::Batch& batch);

// Records, and the names of the files that they come from, if they do.
struct OpenInput {
  std::unique_ptr<records::Reader> reader;
  std::vector<std::string> file_names;
  bool is_plain = false;
};

std::vector<std::string> names_of(const std::vector<records::DataFile>& files);

OpenInput open_input(const table::Table& table, std::vector<records::DataFile> files,
                     records::SharedCursor* cursor = nullptr);

// All that some input options name, which need not be the table's own.
OpenInput open_input(const table::Table& table, const InputOptions& input,
                     std::vector<records::DataFile> files);

// One record that is held in memory.
OpenInput open_record(Bytes record);

}  // namespace cobol_fdw::scan
