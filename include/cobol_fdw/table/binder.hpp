#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/table/columns.hpp"

namespace cobol_fdw::table {

// A column whose field, or whose occurrence of it, is not in the copybook.
class MissingField : public Error {
 public:
  explicit MissingField(Error error) : Error(std::move(error)) {}
};

// Finds what the columns of an existing table hold.
class Binder {
 public:
  Binder(const layout::Layout& layout, const Shape& shape) : layout_(layout), shape_(shape) {}

  Origin find(const std::string& name, const ColumnOptions& options, bool is_array);

 private:
  Origin bind_field(const std::string& name, const std::string& field) const;
  Origin bind_name(const std::string& name, bool is_array);

  const layout::Layout& layout_;
  const Shape& shape_;
  // Only a column without a `field` option needs these.
  std::optional<Names> names_;
  std::vector<GeneratedColumn> extras_;
};

// Throws unless a column has the dimensions that its field needs.
void check_dimensions(const std::string& name, const Origin& origin, bool is_array);

}  // namespace cobol_fdw::table
