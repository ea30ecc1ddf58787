#include "cobol_fdw/scan/fields/json_reader.hpp"

#include <algorithm>
#include <limits>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/scan/errors/invalid_views.hpp"
#include "cobol_fdw/table/names.hpp"

namespace cobol_fdw::scan {
namespace {

using decode::Status;
using layout::Address;
using layout::Item;
using Kind = JsonNode::Kind;

// The text of a group that is a VARCHAR pair, or null.
const Item* varchar_text(const Item& group) {
  const Item* last = group.children.empty() ? nullptr : group.children.back();
  return last != nullptr && last->length_prefix != nullptr ? last : nullptr;
}

class TreeBuilder {
 public:
  TreeBuilder(RecordBatch& batch, Host& host, const table::Column& column)
      : batch_(batch),
        host_(host),
        shape_(batch.table().shape()),
        column_(column),
        fields_(batch.table(), column.options.values) {}

  // The node is an array for each OCCURS around the item that `context` gives no subscript.
  JsonNode build(const Item& item, const Address& context) {
    check_interrupts();
    const Address address = address_of(item, {}, context);
    JsonNode node;
    node.item = &item;
    node.is_optional = shape_.has_rule(item) && levels_above(item) <= address.bound_levels();
    if (node.is_optional || address.free_levels() > 0) {
      node.guard.emplace(batch_, ruled_views_around(shape_, item, address.bound_levels()), address);
    }

    if (address.free_levels() > 0) {
      node.kind = Kind::Array;
      node.item = occurs_items_of(item)[address.bound_levels()];
      node.expansion = std::make_unique<Expansion>(batch_, address_of(*node.item, {}, address));
      node.children.push_back(build(item, address_in_rows(*node.item)));
    } else if (const Item* text = varchar_text(item)) {
      add_field(node, address_of(*text, {}, address));
    } else if (item.role == layout::Role::Group) {
      add_members(node, item, address);
    } else {
      add_field(node, address);
    }
    return node;
  }

 private:
  void add_field(JsonNode& node, const Address& address) {
    node.kind = Kind::Field;
    node.column = std::make_unique<table::Column>(fields_.reading(address));
    node.column->index = column_.index;
    node.column->name = column_.name;
    node.reader = std::make_unique<ColumnReader>(batch_, host_, *node.column);
  }

  void add_members(JsonNode& object, const Item& group, const Address& context) {
    const Item* text = varchar_text(group);
    for (const Item* child : group.children) {
      if ((text != nullptr && child != text) || has_chosen_rival(*child)) continue;
      if (child->is_filler()) {
        add_members(object, *child, context);
      } else {
        object.children.push_back(build(*child, context));
        object.children.back().key = table::sql_name(child->name());
      }
    }
  }

  bool has_chosen_rival(const Item& view) const {
    return std::ranges::any_of(shape_.chosen(), [&](const Item* chosen) {
      return chosen != &view && chosen->storage == view.storage;
    });
  }

  RecordBatch& batch_;
  Host& host_;
  const table::Shape& shape_;
  const table::Column& column_;
  table::FieldColumns fields_;
};

// A whole record's object holds the children of a lone 01, and otherwise the 01s.
const Item& top_item(const Item& item) {
  const bool has_lone_record = item.parent == nullptr && item.children.size() == 1;
  const Item& first = has_lone_record ? *item.children.front() : item;
  const bool is_object = first.role == layout::Role::Group && varchar_text(first) == nullptr;
  return has_lone_record && is_object && !first.has_occurs() ? first : item;
}

}  // namespace

JsonReader::JsonReader(RecordBatch& batch, Host& host, const table::Column& column,
                       const Address& address)
    : batch_(batch),
      root_(TreeBuilder(batch, host, column).build(top_item(*address.item), address)),
      writer_(host.json_writer(column, root_)) {
  if (root_.kind != Kind::Array && address.item->parent != nullptr) {
    group_.emplace(batch, FieldRef{address, address.item->field});
  }
}

decode::Values& JsonReader::read(const Rows& rows, Mask wanted) {
  const Mask has_document = find_documents(rows, wanted);
  faults_.clear();
  culprits_.clear();
  read_node(root_, documents_.keep(rows, has_document));

  values_.reset(decode::Form::Text, rows.size());
  values_.all_ascii = false;
  document_rows_.clear();
  for (uint32_t row = 0; row < rows.size(); ++row) {
    if (has_document[row] != 0) document_rows_.push_back(row);
  }
  std::fill_n(values_.texts.begin(), rows.size(), decode::TextSpan());
  if (writer_ != nullptr) writer_->write(document_rows_, values_);

  // A document that would be a bare null is SQL's NULL.
  for (size_t row = 0, document = 0; row < rows.size(); ++row) {
    if (has_document[row] == 0 || root_.is_null(document++)) values_.mark(row, Status::Null);
  }
  for (Fault& fault : faults_) fault.row = document_rows_[fault.row];
  std::ranges::stable_sort(faults_, {}, &Fault::row);
  return values_;
}

// There is no document for a group that is absent, nor for a record that has been blanked out.
Mask JsonReader::find_documents(const Rows& rows, Mask wanted) {
  if (group_) group_->locate(rows, wanted);
  has_document_.resize(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    has_document_[row] = (wanted.empty() || wanted[row] != 0) &&
                         batch_.lengths()[rows.records[row]] > 0 &&
                         (!group_ || group_->status_of(row) != Status::Null);
  }
  return has_document_;
}

// The faults that this adds are by the node's own rows.
void JsonReader::read_node(JsonNode& node, const Rows& rows) {
  if (node.guard) node.in_use = node.guard->in_use(rows);
  if (node.kind == Kind::Array) return read_array(node, rows);
  for (JsonNode& member : node.children) read_node(member, rows);
  if (node.kind != Kind::Field) return;
  node.reader->read(rows);
  node.status = node.reader->values().status.data();
  for (const Fault& fault : node.reader->faults()) add_fault(node, fault);
}

void JsonReader::read_array(JsonNode& node, const Rows& rows) {
  check_interrupts();
  Expansion& expansion = *node.expansion;
  expansion.start(rows, node.in_use);
  node.status = expansion.statuses().data();
  std::vector<uint32_t>& firsts = node.first_elements;
  firsts.resize(rows.size() + 1);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    firsts[row + 1] = firsts[row] + expansion.element_count(row);
    if (!is_fault(expansion.status(row))) continue;
    add_fault(node, {row, Fault::kWholeArray, excuses_counter(node, rows.part(row, 1))});
  }

  const size_t earlier = faults_.size();
  read_node(node.children.front(), expansion.next(std::numeric_limits<size_t>::max()));
  for (Fault& fault : std::span(faults_).subspan(earlier)) {
    fault.row = std::ranges::upper_bound(firsts, fault.row) - firsts.begin() - 1;
  }
}

bool JsonReader::excuses_counter(const JsonNode& array, const Rows& row) {
  const Item* storage = batch_.table().shape().unruled_storage(*array.item);
  if (storage == nullptr) return false;
  InvalidViews& invalid = batch_.invalid_views(*storage);
  const size_t levels = levels_above(*storage);
  if (!invalid.are_possible() || levels > row.levels) return true;
  return invalid.test({row.records, row.starts, row.subscripts.first(levels), levels})[0] == 0;
}

void JsonReader::add_fault(const JsonNode& node, Fault fault) {
  faults_.push_back({fault.row, static_cast<uint32_t>(culprits_.size()), fault.is_excused});
  culprits_.push_back({&node, fault});
}

BadValue JsonReader::describe(size_t fault) const {
  const auto& [node, own] = culprits_[fault];
  return node->kind == Kind::Array ? node->expansion->bad_counter(own.row).describe()
                                   : node->reader->describe(own);
}

}  // namespace cobol_fdw::scan
