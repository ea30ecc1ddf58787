#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cobol_fdw/records/input.hpp"
#include "cobol_fdw/scan/host.hpp"

// cobol_inspect: one record, field by field.
namespace cobol_fdw::probe {

// A field or, without a path, other bytes of the record. It lasts until the next is listed.
struct ListedField {
  std::string path = {};
  std::string_view picture = {};
  std::optional<uint32_t> position = {};  // nothing if a bad counter hides it
  std::optional<uint32_t> length = {};
  Bytes bytes = {};  // as many as the record has
  std::string characters = {};
  decode::Values* value = nullptr;        // as row 0; null for NULL
  const table::Column* column = nullptr;  // that gave the value, which is otherwise text
  std::string problem = {};
};

enum class Disclosure {
  Columns,  // only what the table's columns and errors could show
  Everything,
};

// Lists a record of the input's one file. Throws if the file has no such record.
void list_record(const table::Table& table, scan::Host& host, records::Input input, uint64_t number,
                 Disclosure disclosure, const std::function<void(const ListedField&)>& show);

}  // namespace cobol_fdw::probe
