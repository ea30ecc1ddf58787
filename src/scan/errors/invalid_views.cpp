#include "cobol_fdw/scan/errors/invalid_views.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/decode/code_page.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/scan/fields/field_reader.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::FieldKind;
using layout::Item;
using layout::TypeKind;
using Test = std::unique_ptr<CobolCondition>;  // null where it can never hold

// A valid value that does not fit its column is no evidence against its view.
bool is_invalid(Status status) {
  return status == Status::Malformed || status == Status::Unmapped || status == Status::CutShort ||
         status == Status::BadLength || status == Status::BadCounter;
}

bool takes_any_bytes(const layout::Field& field, const std::string& encoding) {
  if (field.kind != FieldKind::Text) {
    return field.kind == FieldKind::Binary || field.kind == FieldKind::Float ||
           field.kind == FieldKind::Raw || field.kind == FieldKind::National ||
           field.kind == FieldKind::Dbcs;
  }
  return decode::CodePage::named(encoding).takes_any_bytes();
}

class InvalidField final : public CobolCondition {
 public:
  InvalidField(RecordBatch& batch, const FieldRef& ref, std::unique_ptr<decode::Decoder> decoder)
      : reader_(batch, ref, std::move(decoder)) {
    reader_.obey_length_prefix();
  }

  Mask test(const Rows& rows) override {
    const decode::Values& values = reader_.read(rows, {});
    result_.resize(rows.size());
    std::transform(values.status.data(), values.status.data() + rows.size(), result_.begin(),
                   is_invalid);
    return result_;
  }

 private:
  FieldReader reader_;
  std::vector<uint8_t> result_;
};

// Whether a storage is there and has been given a value: not all of it is spaces or low-values.
class Filled final : public CobolCondition {
 public:
  Filled(RecordBatch& batch, const Item& storage)
      : locator_(batch, ref_to_storage(storage)),
        blanks_(decode::CodePage::named(batch.table().options().encoding()).space + '\0') {}

  Mask test(const Rows& rows) override {
    locator_.locate(rows, {});
    result_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      result_[i] = locator_.status_of(i) == Status::Ok &&
                   as_text(locator_.bytes(i)).find_first_not_of(blanks_) != std::string_view::npos;
    }
    return result_;
  }

 private:
  Locator locator_;
  std::string blanks_;
  std::vector<uint8_t> result_;
};

// AND or OR, where each operand sees only the rows that those before it have left undecided.
class ShortCircuit final : public CobolCondition {
 public:
  ShortCircuit(bool decisive, std::vector<Test> operands)
      : decisive_(decisive), operands_(std::move(operands)) {}

  Mask test(const Rows& rows) override {
    result_.assign(rows.size(), decisive_);
    undecided_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) undecided_[i] = i;
    Rows rest = rows;
    for (auto operand = operands_.begin(); operand != operands_.end() && !rest.empty(); ++operand) {
      check_interrupts();
      const Mask holds = (*operand)->test(rest);
      goes_on_.resize(rest.size());
      size_t kept = 0;
      for (size_t i = 0; i < rest.size(); ++i) {
        goes_on_[i] = holds[i] != decisive_;
        undecided_[kept] = undecided_[i];
        kept += goes_on_[i];
      }
      rest = buffer_.keep(rest, goes_on_);
    }
    for (size_t i = 0; i < rest.size(); ++i) result_[undecided_[i]] = decisive_ ^ 1;
    return result_;
  }

 private:
  uint8_t decisive_;
  std::vector<Test> operands_;
  std::vector<uint32_t> undecided_;
  std::vector<uint8_t> goes_on_;
  std::vector<uint8_t> result_;
  RowBuffer buffer_;
};

class TestBuilder {
 public:
  explicit TestBuilder(RecordBatch& batch) : batch_(batch) {
    for (const table::Column& column : batch.table().columns()) {
      const bool shows_bytes = column.type.kind == TypeKind::Bytea || column.options.values.as_hex;
      if (!column.is_metadata() && !column.is_json && !shows_bytes)
        columns_.emplace(column.origin.address.item, &column);
    }
  }

  Test for_storage(const Item& storage) {
    if (!storage.has_alternatives()) return for_item(storage);
    std::vector<Test> tests;
    for (const Item* view : storage.views) {
      tests.push_back(for_item(*view));
      if (tests.back() == nullptr) return nullptr;
    }
    tests.push_back(std::make_unique<Filled>(batch_, storage));
    return std::make_unique<ShortCircuit>(false, std::move(tests));
  }

 private:
  Test for_item(const Item& item) {
    check_interrupts();
    Test test = item.role == layout::Role::Group ? for_group(item) : for_field(item);
    if (!item.has_occurs() || (test == nullptr && item.counter == nullptr)) return test;
    const layout::Address occurs_item{&item, layout::occurs_items_of(*item.parent).size()};
    return any_element(batch_, occurs_item, std::move(test), true);
  }

  Test for_group(const Item& group) {
    std::vector<Test> tests;
    for (const Item* child : group.children) {
      if (child->storage != child) continue;
      if (Test test = for_storage(*child)) tests.push_back(std::move(test));
    }
    if (tests.size() > 1) return std::make_unique<ShortCircuit>(true, std::move(tests));
    return tests.empty() ? nullptr : std::move(tests.front());
  }

  // A field is read as its column reads it, since options there can make its bytes valid.
  Test for_field(const Item& item) {
    const auto found = columns_.find(&item);
    const table::Column* column = found != columns_.end() ? found->second : nullptr;
    const FieldRef ref{layout::address_in_rows(item),
                       column != nullptr ? column->field : item.field};
    const ValueOptions& options =
        column != nullptr ? column->options.values : batch_.table().value_options();
    if (item.is_filler() || (column != nullptr && column->options.null_when) ||
        (takes_any_bytes(ref.field, options.encoding.value()) && item.length_prefix == nullptr)) {
      return nullptr;
    }
    const layout::ColumnType type =
        column != nullptr ? column->type : layout::natural_type(ref.field, options.float_format);
    try {
      return std::make_unique<InvalidField>(
          batch_, ref, decode::make_decoder(ref.field, type, options, batch_.kernels()));
    } catch (const Error&) {
      // A column that cannot be read fails only the queries that read it.
      return nullptr;
    }
  }

  RecordBatch& batch_;
  std::unordered_map<const Item*, const table::Column*> columns_;
};

}  // namespace

InvalidViews::InvalidViews(RecordBatch& batch, const Item& storage)
    : batch_(batch), test_(TestBuilder(batch).for_storage(storage)) {}

Mask InvalidViews::test(const Rows& rows) {
  if (rows.levels > 0) return test_->test(rows);
  if (std::exchange(generation_, batch_.generation()) != batch_.generation()) {
    findings_.assign(batch_.size(), Finding::Unknown);
  }
  const auto mark = [&](Finding finding) -> Mask {
    mask_.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) mask_[i] = findings_[rows.records[i]] == finding;
    return mask_;
  };
  const Rows unknown = unknown_.keep(rows, mark(Finding::Unknown));
  const Mask is_invalid = unknown.empty() ? Mask() : test_->test(unknown);
  for (size_t i = 0; i < unknown.size(); ++i) {
    findings_[unknown.records[i]] = is_invalid[i] != 0 ? Finding::AllInvalid : Finding::SomeValid;
  }
  return mark(Finding::AllInvalid);
}

}  // namespace cobol_fdw::scan
