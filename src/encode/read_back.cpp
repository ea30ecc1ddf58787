#include "cobol_fdw/encode/read_back.hpp"

#include <algorithm>
#include <cstring>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::encode {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using layout::TypeKind;

std::string_view without_padding(std::string_view text, const layout::Field& field) {
  const auto trim = [&](std::string_view space) {
    while (text.ends_with(space)) text.remove_suffix(space.size());
    while (field.justified && text.starts_with(space)) text.remove_prefix(space.size());
  };
  trim(" ");
  if (field.kind == layout::FieldKind::Dbcs) trim("\u3000");
  return text;
}

std::string shape_of(Subscripts dimensions) {
  std::vector<std::string> sizes;
  for (const uint32_t size : dimensions) sizes.push_back(concat(size));
  return dimensions.size() == 1 ? count_of(dimensions[0], "element")
                                : join(sizes, " by ") + " elements";
}

}  // namespace

void RecordBuffer::clear() {
  starts_.clear();
  lengths.clear();
  used_ = kBufferMargin;
}

void RecordBuffer::add(size_t room) {
  starts_.push_back(used_);
  lengths.push_back(0);
  used_ += room;
  if (bytes_.size() < used_ + kBufferMargin) bytes_.resize(used_ + kBufferMargin);
}

records::Batch RecordBuffer::batch(const table::Table& table, PlaceInFile place) const {
  records::Batch batch;
  batch.base = bytes_.data();
  batch.starts = starts_;
  batch.lengths = lengths;
  batch.shortest = std::ranges::min(lengths);
  batch.longest = std::ranges::max(lengths);
  batch.padded_to =
      table.options().record_format() == RecordFormat::Text ? table.layout().length() : 0;
  batch.opens_file = place.opens_file;
  batch.closes_file = place.closes_file;
  return batch;
}

ReadBack::ReadBack(const table::Table& table, scan::Host& host, Speller& speller,
                   decode::Kernels kernels)
    : context_(table, host, kernels), speller_(speller), readers_(table.columns().size()) {}

void ReadBack::load(const records::Batch& records) {
  context_.load(records, {}, records.opens_file);
}

scan::ColumnReader& ReadBack::reader(const table::Column& column, Views views) {
  std::unique_ptr<scan::ColumnReader>& reader =
      readers_[column.index].at(static_cast<size_t>(views));
  if (reader == nullptr) reader = std::make_unique<scan::ColumnReader>(context_, column, views);
  return *reader;
}

const std::vector<Difference>& ReadBack::compare(const GivenColumn& given, Nulls nulls,
                                                 Views views) {
  const table::Column& column = *given.column;
  scan::ColumnReader& source = reader(column, views);
  source.read(batch().rows());
  differences_.clear();

  const Values& a = given.values;
  const Values& b = source.values();
  const auto compare_by = [&](auto same) { compare_all(given, source, nulls, same); };
  switch (column.is_json ? Form::Opaque : a.form) {
    case Form::Integer:
      // A NULL's number is 0, so a column that agrees wholly is found in two quick passes.
      if (given.levels == 0 && std::memcmp(a.status.data(), b.status.data(), a.count) == 0 &&
          std::equal(a.integers.data(), a.integers.data() + a.count, b.integers.data())) {
        break;
      }
      compare_by([&](size_t i, size_t j) { return a.integers[i] == b.integers[j]; });
      break;
    case Form::Wide:
      compare_by([&](size_t i, size_t j) { return a.wides[i] == b.wides[j]; });
      break;
    case Form::Float:
      compare_by([&](size_t i, size_t j) { return compare_floats(a.floats[i], b.floats[j]) == 0; });
      break;
    case Form::Opaque:
      compare_by([&](size_t i, size_t j) { return speller_.are_same(column, a, i, b, j); });
      break;
    case Form::Text:
      compare_by([&](size_t i, size_t j) {
        return a.text(i) == b.text(j) ||
               (column.type.kind == TypeKind::Text && without_padding(a.text(i), column.field) ==
                                                          without_padding(b.text(j), column.field));
      });
  }
  return differences_;
}

template <typename Same>
void ReadBack::compare_all(const GivenColumn& given, const scan::ColumnReader& reader, Nulls nulls,
                           Same same) {
  const Status* const given_status = given.values.status.data();
  const Status* const read_status = reader.values().status.data();
  const auto suits_null = [&](Status read) {
    return nulls == Nulls::PassedOver || read == Status::Null ||
           (nulls == Nulls::LikeBadValues && read != Status::Ok);
  };
  const auto agree = [&](uint32_t i, uint32_t j) {
    return given_status[i] == Status::Ok ? read_status[j] == Status::Ok && same(i, j)
                                         : suits_null(read_status[j]);
  };
  const size_t rows = batch().size();
  if (given.levels == 0) {
    for (uint32_t row = 0; row < rows; ++row) {
      if (!agree(row, row)) differences_.push_back({row, row, row});
    }
    return;
  }

  const scan::Expansion& read = *reader.array();
  for (uint32_t row = 0, first = 0; row < rows; first += read.element_count(row++)) {
    const GivenColumn::Array& array = given.arrays[row];
    const bool has_same_shape =
        read.status(row) == Status::Ok && array.count == read.element_count(row) &&
        (array.count == 0 || std::ranges::equal(given.dimensions_of(row), read.dimensions(row)));
    if (array.is_null ? !suits_null(read.status(row)) : !has_same_shape) {
      differences_.push_back({row, GivenColumn::kWholeArray, {}});
    }
    for (uint32_t value = array.first; value < array.first + array.count; ++value) {
      std::optional<uint32_t> element = value - array.first;
      if (!has_same_shape) {
        given.find_subscripts(row, value, subscripts_);
        element = read.element_count(row) > 0 ? element_index(read.dimensions(row), subscripts_)
                                              : std::nullopt;
      }
      if (element) *element += first;
      if (element ? !agree(value, *element) : given_status[value] == Status::Ok)
        differences_.push_back({row, value, element});
    }
  }
}

decode::Explanation ReadBack::explain(const GivenColumn& given, const Difference& difference) {
  const scan::ColumnReader& source = reader(*given.column);
  decode::Explanation why{ErrorKind::InvalidValue, "value would not read back",
                          "It would be read back as NULL.", ""};
  for (const scan::Fault& fault : source.faults_of(difference.row)) {
    if (fault.value != difference.read.value_or(scan::Fault::kWholeArray)) continue;
    const scan::BadValue bad = source.describe(fault);
    // Only a date's hint helps a writer; the others suggest checking the copybook.
    const std::string hint = bad.why.kind == ErrorKind::InvalidDate ? bad.why.hint : "";
    return {bad.why.kind, why.problem,
            concat("A query would meet this: ", bad.message(), ". ", bad.why.reason), hint};
  }
  if (difference.value == GivenColumn::kWholeArray && !source.is_null(difference.row)) {
    why.reason = concat("It would be read back as an array of ",
                        shape_of(source.array()->dimensions(difference.row)), ".");
    why.hint = given.arrays[difference.row].is_null
                   ? "Give an array, which may be empty under DEPENDING ON. The option null_if "
                     "reaches only its elements."
                   : "";
  } else if (difference.read && source.values().status[*difference.read] == Status::Ok) {
    why.reason = concat("It would be read back as ",
                        speller_.print(*given.column, source.values(), *difference.read), ".");
  }
  return why;
}

}  // namespace cobol_fdw::encode
