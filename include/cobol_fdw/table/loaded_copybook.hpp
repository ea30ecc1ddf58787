#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cobol_fdw/copybook/copybook.hpp"
#include "cobol_fdw/layout/layout.hpp"

namespace cobol_fdw::table {

// A table's copybook and its members, laid out.
class LoadedCopybook {
 public:
  // Reads the files as they are now. If the last copybook loaded is still in use and is the same,
  // it is shared, so that a table's partitions parse it once.
  static std::shared_ptr<const LoadedCopybook> load(const TableOptions& options);

  LoadedCopybook(copybook::SourceText text, const TableOptions& options);

  const layout::Layout& layout() const { return layout_; }

  // Whether load() would give the same, which takes reading the files but not parsing them.
  bool is_current(const TableOptions& options) const;

  // Roughly how many bytes it takes.
  size_t memory() const;

  // Tells whether two processes have read the same texts.
  size_t fingerprint() const;

 private:
  copybook::MemberReader recording(const copybook::MemberReader& reader);
  bool is_same(const copybook::SourceText& text, const TableOptions& options) const;

  copybook::SourceText text_;
  CopybookOptions options_;
  std::map<std::string, std::optional<copybook::SourceText>> members_;  // all that were looked for
  layout::Layout layout_;
};

}  // namespace cobol_fdw::table
