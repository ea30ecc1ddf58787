#include "cobol_fdw/probe/conventions.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "cobol_fdw/base/converter.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::FieldKind;
using layout::Item;
using layout::Layout;
using Change = std::function<void(LayoutOptions&)>;

template <typename Test>
bool has_item(const Layout& layout, Test test) {
  return std::ranges::any_of(layout.items(),
                             [&](const Item& item) { return item.in_record && test(item); });
}

template <typename Test>
bool has_field(const Layout& layout, Test test) {
  return has_item(layout, [&](const Item& item) {
    return item.role == layout::Role::Elementary && test(item.field);
  });
}

bool place_fields_alike(const Layout& one, const Layout& other) {
  const bool has_counters = has_item(one, std::mem_fn(&Item::has_depending_on));
  return (!has_counters || one.options().slides() == other.options().slides()) &&
         std::ranges::equal(one.items(), other.items(), [](const Item& a, const Item& b) {
           return a.field.size == b.field.size && a.offset == b.offset &&
                  a.size_varies() == b.size_varies();
         });
}

// Applies each change to each table, and keeps the layouts that are new.
void add_variants(std::deque<table::Table>& tables, const std::vector<Change>& changes) {
  for (size_t i = 0, count = tables.size(); i < count; ++i) {
    for (const Change& change : changes) {
      TableOptions options = tables[i].options();
      change(options.layout);
      if (options.layout == tables[i].options().layout) continue;
      try {
        tables.emplace_back(std::move(options));
      } catch (const Error&) {
        // Not every change gives a valid layout: one may need a DECLARE TABLE, for example.
        continue;
      }
      const auto is_same = [&](const table::Table& table) {
        return place_fields_alike(table.layout(), tables.back().layout());
      };
      if (std::any_of(tables.begin(), tables.end() - 1, is_same)) tables.pop_back();
    }
  }
}

Change compiled_by(Dialect dialect, BinarySize size) {
  return [=](LayoutOptions& options) {
    options.dialect = dialect;
    options.binary_size = size;
  };
}

template <typename Member, typename Value>
Change setting(Member member, Value value) {
  return [=](LayoutOptions& options) { options.*member = value; };
}

std::deque<table::Table> layouts_of(const table::Table& own) {
  std::deque<table::Table> tables;
  tables.emplace_back(own.options());
  const auto is_beyond_text = [](const layout::Field& field) {
    return field.kind != FieldKind::Text && field.kind != FieldKind::Zoned &&
           field.kind != FieldKind::Packed;
  };
  if (has_field(own.layout(), is_beyond_text)) {
    add_variants(tables, {setting(&LayoutOptions::binary_size, BinarySize::Words),
                          setting(&LayoutOptions::binary_size, BinarySize::BytesAndWords),
                          setting(&LayoutOptions::binary_size, BinarySize::AnyBytes),
                          compiled_by(Dialect::Ibm, BinarySize::Words),
                          compiled_by(Dialect::Gnucobol, BinarySize::BytesAndWords),
                          compiled_by(Dialect::Microfocus, BinarySize::AnyBytes)});
  }
  if (has_item(own.layout(), std::mem_fn(&Item::has_depending_on))) {
    const bool slides = own.options().layout.slides();
    add_variants(tables, {setting(&LayoutOptions::odo, slides ? Odo::Max : Odo::Slide)});
  }
  if (has_item(own.layout(), [](const Item& item) { return item.length_prefix != nullptr; })) {
    const bool is_unpadded = own.options().layout.varchar == Varchar::Unpadded;
    add_variants(tables, {setting(&LayoutOptions::varchar,
                                  is_unpadded ? Varchar::Padded : Varchar::Unpadded)});
  }
  add_variants(tables, {setting(&LayoutOptions::null_indicators, std::optional<NullIndicators>()),
                        setting(&LayoutOptions::null_indicators, NullIndicators::Before),
                        setting(&LayoutOptions::null_indicators, NullIndicators::After)});
  return tables;
}

std::vector<ByteOrder> byte_orders(const Layout& layout) {
  const bool has_native = has_field(layout, [](const layout::Field& field) {
    return field.kind == FieldKind::Float || (field.native_order && field.size > 1);
  });
  const bool has_portable = has_field(layout, [](const layout::Field& field) {
    return field.kind == FieldKind::Binary && field.size > 1 && !field.native_order &&
           !field.little_endian;
  });
  if (has_native && has_portable) return {ByteOrder::Big, ByteOrder::Mixed, ByteOrder::Little};
  if (has_native || has_portable) return {ByteOrder::Big, ByteOrder::Little};
  return {ByteOrder::Big};
}

// Counters are read as leniently as any option allows, and the format chosen needs no counter.
TableOptions options_for(TableOptions options, bool ebcdic, ByteOrder order) {
  ValueOptions& values = options.values;
  const bool keeps_own = values.encoding && is_ebcdic(*values.encoding) == ebcdic;
  if (!keeps_own) values.encoding = ebcdic ? kEbcdicPage : kAsciiPage;
  if (ebcdic) values.zoned_signs.reset();
  values.byte_order = order;
  values.byte_order_is_set = values.float_format_is_set = true;
  values.comp3_validation = Comp3Validation::Hardware;
  options.records = {};
  options.records.format = RecordFormat::Variable;
  options.own.clear();
  return options;
}

}  // namespace

Convention::Convention(TableOptions options, const TableOptions& own_options)
    : own(own_options),
      table(std::move(options)),
      ebcdic(is_ebcdic(table.options().encoding())),
      order(table.options().values.byte_order),
      judge(table, own) {}

std::deque<Convention> conventions_of(const table::Table& own) {
  std::deque<Convention> conventions;
  for (const table::Table& table : layouts_of(own)) {
    const size_t first = conventions.size();
    for (const ByteOrder order : byte_orders(table.layout())) {
      for (const bool ebcdic : {true, false}) {
        conventions.emplace_back(options_for(table.options(), ebcdic, order), own.options());
        conventions.back().mainframe = &conventions[first];
      }
    }
  }
  return conventions;
}

Settings layout_settings(const LayoutOptions& options) {
  constexpr std::array kDialects = {"ibm", "gnucobol", "microfocus"};
  constexpr std::array kSizes = {"2-4-8", "1-2-4-8", "1-8"};
  const auto& indicators = options.null_indicators;
  return {{"dialect", kDialects.at(static_cast<size_t>(options.dialect))},
          {"binary_size", kSizes.at(static_cast<size_t>(options.binary_size))},
          {"odo", options.slides() ? "slide" : "max"},
          {"varchar", options.varchar == Varchar::Unpadded ? "unpadded" : "padded"},
          {"null_indicators", !indicators                            ? ""
                              : indicators == NullIndicators::Before ? "before"
                                                                     : "after"}};
}

}  // namespace cobol_fdw::probe
