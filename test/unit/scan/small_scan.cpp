#include "small_scan.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/layout/types.hpp"

namespace cobol_fdw::scan {
namespace {

TableOptions options_of(const std::string& copybook, Settings settings) {
  settings.insert(settings.end(), {{"copybook_text", copybook},
                                   {"copybook_format", "free"},
                                   {"encoding", "latin1"},
                                   {"record_format", "vb"},
                                   {"blocked", "false"}});
  return table_options({}, settings);
}

std::string show_value(const decode::Values& values, size_t index) {
  if (values.status[index] != decode::Status::Ok) return "-";
  return values.form == decode::Form::Text ? std::string(values.text(index))
                                           : concat(values.integers[index]);
}

std::string show(const ColumnReader& reader, size_t row) {
  const Expansion* array = reader.array();
  if (array == nullptr) return show_value(reader.values(), row);
  if (reader.is_null(row)) return "-";
  size_t first = 0;
  for (size_t earlier = 0; earlier < row; ++earlier) first += array->element_count(earlier);
  std::vector<std::string> elements(array->element_count(row));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = show_value(reader.values(), first + i);
  return concat('[', join(elements, "|"), ']');
}

class RowFilter final : public SqlFilter {
 public:
  explicit RowFilter(std::function<bool(size_t)> passes) : passes_(std::move(passes)) {}

  void test(std::span<uint8_t> passes) override {
    for (size_t row = 0; row < passes.size(); ++row) passes[row] = passes_(row);
  }

 private:
  std::function<bool(size_t)> passes_;
};

}  // namespace

SmallScan::SmallScan(const std::string& copybook, const std::vector<std::string>& fields,
                     Settings settings)
    : table_(options_of(copybook, std::move(settings))) {
  for (const std::string& field : fields) {
    const layout::Item& item =
        table_.layout().resolve(copybook::parse_reference(field, "field"), "the test");
    const layout::ColumnType type = layout::natural_type(item.field, FloatFormat::Ieee);
    columns_.push_back(columns_.size());
    table_.add_column({field, type, type, false, false, {{"field", field}}});
  }
  scan_.emplace(table_, host_, decode::Kernels::Vector, counters, columns_);
}

void SmallScan::filter(size_t column, std::function<bool(const std::string&)> passes,
                       SqlFilter::Traits traits) {
  const auto test = [this, column, passes = std::move(passes)](size_t row) {
    ++rows_tested;
    return passes(show(scan_->column(column), row));
  };
  scan_->add_filter({column}, std::make_unique<RowFilter>(test), traits);
}

std::string SmallScan::rows(const std::vector<std::string>& records) {
  std::string file;
  for (const std::string& record : records)
    file += std::string{'\0', static_cast<char>(record.size() + 4), '\0', '\0'} + record;
  Stage stage = scan_->add_stage(columns_);
  scan_->open({records::open_head_reader({file, true, {}}, framing_of(table_)), {}});

  std::vector<std::string> shown;
  try {
    for (Rows rows; !(rows = scan_->next()).empty();) {
      stage.read(rows);
      for (size_t row = 0; row < rows.size(); ++row) {
        stage.reach(row);
        std::vector<std::string> values(columns_.size());
        for (const size_t column : columns_) values[column] = show(scan_->column(column), row);
        shown.push_back(join(values, ","));
      }
    }
  } catch (const Error& error) {
    shown.push_back("!" + error.message);
  }
  return join(shown, " ");
}

}  // namespace cobol_fdw::scan
