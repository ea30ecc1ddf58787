#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {

// One place in a JSON column's documents, with its values for a batch. The root has a row for each
// document. An object's members have the same rows as it, and an array's element has one for each
// element in use.
struct JsonNode {
  enum class Kind { Object, Array, Field };

  bool is_in_use(size_t row) const { return !is_optional || in_use[row] != 0; }
  bool is_null(size_t row) const {
    return kind == Kind::Object ? !is_in_use(row) : status[row] != decode::Status::Ok;
  }

  Kind kind = Kind::Object;
  const layout::Item* item = nullptr;
  std::string key;                 // in UTF-8, of an object's member
  std::vector<JsonNode> children;  // an object's members in copybook order, or an array's element

  // A view that is not in use is left out of its object, and is null in an array.
  bool is_optional = false;
  Mask in_use;
  const decode::Status* status = nullptr;  // by row, of a field or an array

  std::unique_ptr<table::Column> column;  // these two are for a field
  std::unique_ptr<ColumnReader> reader;

  std::unique_ptr<Expansion> expansion;  // for an array
  std::vector<uint32_t> first_elements;  // by row, and one more

  std::optional<RedefinesGuard> guard;
};

// Reads a group, an OCCURS item or a whole record as JSON. Each field is decoded for the whole
// batch, as a column is, and the host then makes the documents of those values. A bad value is null
// in its document.
class JsonReader final : public ValueReader {
 public:
  JsonReader(RecordBatch& batch, Host& host, const table::Column& column,
             const layout::Address& address);

  decode::Values& read(const Rows& rows, Mask wanted) override;

  // Unlike other readers' rows, these may each have several faults. They are in the order of rows.
  const std::vector<Fault>& faults() const { return faults_; }
  // Takes the `value` of one of those.
  BadValue describe(size_t fault) const override;

  // Leaves all the documents empty, for a caller that wants only the faults.
  void write_nothing() { writer_.reset(); }

 private:
  struct Culprit {
    const JsonNode* node;
    Fault fault;  // by the rows of that node
  };

  Mask find_documents(const Rows& rows, Mask wanted);
  void read_node(JsonNode& node, const Rows& rows);
  void read_array(JsonNode& node, const Rows& rows);
  bool excuses_counter(const JsonNode& array, const Rows& row);
  void add_fault(const JsonNode& node, Fault fault);

  RecordBatch& batch_;
  JsonNode root_;
  std::optional<Locator> group_;
  std::unique_ptr<JsonWriter> writer_;

  std::vector<uint8_t> has_document_;
  std::vector<uint32_t> document_rows_;
  RowBuffer documents_;
  decode::Values values_;
  std::vector<Fault> faults_;
  std::vector<Culprit> culprits_;
};

}  // namespace cobol_fdw::scan
