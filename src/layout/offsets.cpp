// Where items lie: REDEFINES, OCCURS and the slack bytes of SYNC.

#include <algorithm>
#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/entry.hpp"
#include "cobol_fdw/layout/passes.hpp"

namespace cobol_fdw::layout {
namespace {

// An UNBOUNDED table may fill this much, which leaves room for the rest of its record.
constexpr uint64_t kUnboundedBytes = kMaxRecordBytes / 2;

uint64_t round_up(uint64_t offset, uint32_t boundary) {
  return (offset + boundary - 1) / boundary * boundary;
}

void check_size(const Item& item, uint64_t end) {
  if (end <= kMaxRecordBytes) return;
  throw item_error(*item.entry,
                   concat("takes the record past the limit of ", kMaxRecordBytes >> 20, " MiB"),
                   ErrorKind::LimitExceeded);
}

uint64_t place(Item& item, uint64_t start, Dialect dialect);

uint64_t place_children(Item& group, uint64_t start, Dialect dialect) {
  uint64_t end = start;
  for (Item* child : group.children) {
    const bool redefines = child->storage != child;
    end = std::max(end, place(*child, redefines ? child->storage->offset : end, dialect));
    if (redefines && child->offset != child->storage->offset) {
      throw item_error(*child->entry, concat("redefines ", quote(child->storage->name()),
                                             ", which is not on its SYNC boundary"));
    }
  }
  return end;
}

// IBM puts slack before the group whose first item needs it, and at the end of a table's element.
void place_group(Item& group, uint64_t end) {
  group.offset = group.children.front()->offset;
  group.field.size = round_up(end - group.offset, group.has_occurs() ? group.alignment : 1);
}

// GnuCOBOL keeps slack within the group, and pads an element before its last elementary item. The
// boundary for that is the largest since the last inner group began.
void place_gnucobol_group(Item& group, uint64_t start, uint64_t end) {
  group.alignment = 1;
  for (const Item* child : group.children) {
    group.alignment = std::max(child->role == Role::Group ? 1 : group.alignment, child->alignment);
  }
  const bool repeats = group.has_occurs() && group.entry->occurs->max != 1;
  group.field.size = round_up(end - start, repeats ? group.alignment : 1);
  Item* last = &group;
  while (last->role != Role::Elementary) last = last->children.back();
  last->offset += group.field.size - (end - start);

  // A group that is aligned itself moves without its items.
  const uint32_t boundary = gnucobol_group_boundary(group);
  group.offset = round_up(start, boundary);
  group.alignment = std::max(group.alignment, boundary);
}

// Puts an item at an offset, or after the slack that it needs, and returns where it ends.
uint64_t place(Item& item, uint64_t start, Dialect dialect) {
  if (item.role == Role::Elementary) {
    item.offset = round_up(start, item.alignment);
  } else if (dialect == Dialect::Gnucobol) {
    place_gnucobol_group(item, start, place_children(item, start, dialect));
  } else {
    place_group(item, place_children(item, start, dialect));
  }
  const bool is_record = item.parent != nullptr && item.parent->parent == nullptr && item.in_record;
  if (item.field.size == 0 && (item.has_occurs() || is_record)) {
    throw item_error(*item.entry, "takes no bytes");
  }
  if (item.has_occurs()) {
    const uint32_t most = item.entry->occurs->max;
    item.occurs = most > 0 ? most : std::max<uint64_t>(kUnboundedBytes / item.field.size, 1);
  }
  const uint64_t end = item.offset + uint64_t{item.field.size} * item.occurs;
  check_size(item, end);
  return end;
}

}  // namespace

void find_views(Item& group) {
  Item* storage = nullptr;
  // The names by which the storage can be redefined. A hash table would be slow to clear once
  // grown.
  std::set<std::string_view> names;
  for (Item* child : group.children) {
    const std::optional<std::string>& target = child->entry->redefines;
    const bool is_record = group.parent == nullptr;
    if (storage == nullptr && target && !group.is_written()) {
      // A fragment may begin by redefining what the program declares before its COPY statement.
      names.insert(*target);
    } else if (target && !is_record && !names.contains(*target)) {
      throw item_error(*child->entry,
                       concat("redefines ", quote(*target), ", which is not the item before it"));
    } else if (!target && !is_record) {
      storage = nullptr;
      names.clear();
    }
    if (storage == nullptr) storage = child;
    names.insert(child->name());
    // The pair that an SQL TYPE stands for is known by the name of its data.
    if (child->is_filler() && !child->children.empty() && child->children.back()->length_prefix) {
      names.insert(child->children.back()->name());
    }
    child->storage = storage;
    storage->views.push_back(child);
    find_views(*child);
  }
}

void assign_offsets(Item& item, Dialect dialect) {
  place(item, 0, dialect);
}

}  // namespace cobol_fdw::layout
