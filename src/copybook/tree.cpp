// From a list of entries to a tree: levels, and TYPE clauses.

#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/clauses.hpp"
#include "cobol_fdw/copybook/declarations.hpp"
#include "cobol_fdw/copybook/entry.hpp"

namespace cobol_fdw::copybook {
namespace {

size_t size_of(const Reference& reference) {
  size_t size = reference.name.size();
  for (const std::string& qualifier : reference.qualifiers) size += qualifier.size() + 4;
  return size;
}

// About the least text that could spell an entry, without its children.
size_t size_of(const Entry& entry) {
  size_t size = entry.name.size() + (entry.redefines ? entry.redefines->size() : 0) +
                (entry.picture ? entry.picture->text.size() : 0) + entry.date_format.size();
  for (const ValueRange& range : entry.values) {
    size += 2 + range.low.text.size() + (range.high ? range.high->text.size() : 0);
  }
  if (entry.occurs && entry.occurs->depending_on) size += size_of(*entry.occurs->depending_on);
  if (entry.renames) size += size_of(entry.renames->first);
  if (entry.renames && entry.renames->last) size += size_of(*entry.renames->last);
  return size;
}

// Db2's precompiler makes a level 49 pair of an SQL TYPE that varies in length. Here the data keeps
// the item's name, so that it is the one column.
Entry with_length(Entry data, Usage length_usage) {
  Entry pair;
  pair.position = data.position;
  pair.level = std::exchange(data.level, kDeepestLevel);
  pair.redefines = std::exchange(data.redefines, std::nullopt);
  pair.occurs = std::exchange(data.occurs, std::nullopt);
  Entry& length = pair.children.emplace_back();
  length.position = data.position;
  length.level = kDeepestLevel;
  length.name = concat(data.name.empty() ? "FILLER" : data.name, "-LENGTH");
  length.usage = length_usage;
  length.is_implicit = true;
  pair.children.push_back(std::move(data));
  return pair;
}

class TreeBuilder {
 public:
  explicit TreeBuilder(ParseContext& context) : context_(context) {}

  void add(Description& description) {
    Entry& entry = description.entry;
    count(entry);
    if (description.type != nullptr) give_type(entry, *description.type);
    if (description.length_usage) {
      if (description.is_typedef) throw item_error(entry, "is a TYPEDEF of an SQL TYPE");
      if (entry.level == kDeepestLevel) throw item_error(entry, "has an SQL TYPE at level 49");
      entry = with_length(std::move(entry), *description.length_usage);
    }
    if (description.is_typedef) {
      if (!is_outermost(entry)) {
        throw item_error(entry, "is a TYPEDEF, but is not at level 01");
      }
      entry.level = kRecordLevel;
      Entry& definition = types_[entry.name];
      definition = std::move(entry);
      open_ = {&definition};
      open_type_ = &definition;
    } else if (entry.level == kConditionLevel) {
      if (open_.empty()) throw item_error(entry, "is a condition name, but follows no item");
      std::vector<Entry>& below = open_.back()->children;
      const bool is_pair = !below.empty() && below.front().is_implicit;
      (is_pair ? below.back().children : below).push_back(std::move(entry));
      return;
    } else {
      close_before(entry);
      std::vector<Entry>& siblings = open_.empty() ? roots_ : open_.back()->children;
      open_.push_back(&siblings.emplace_back(std::move(entry)));
    }
    last_has_type_ = description.type != nullptr || description.length_usage;
  }

  void declare_table(std::string_view sql) { declarations_.push_back({sql, roots_.size()}); }

  std::vector<Entry> finish() && {
    match_declarations(declarations_, roots_);
    for (Entry& root : roots_) root.compiler_options = context_.compiler_options();
    return std::move(roots_);
  }

 private:
  void count(const Entry& entry) {
    check_interrupts();
    if (++entries_ <= kMaxCopybookEntries) return;
    throw error_at(entry.position,
                   concat("copybook has more than the limit of ", kMaxCopybookEntries, " entries"),
                   ErrorKind::LimitExceeded);
  }

  // Leaves open only the groups that an entry belongs to.
  void close_before(const Entry& entry) {
    if (is_outermost(entry)) {
      open_.clear();
      open_type_ = nullptr;
    }
    if (open_.empty()) {
      if (entry.level == kRenamesLevel)
        throw item_error(entry, "is at level 66, but follows no record");
      return;
    }
    if (open_.front()->level == kLoneLevel)
      throw item_error(entry, "cannot follow an item of level 77");
    if (entry.level == kRenamesLevel) {
      open_.resize(open_.front()->level == kRecordLevel ? 1 : 0);
      return;
    }
    if (open_.back()->level == kRenamesLevel) {
      throw item_error(entry, "cannot follow an entry of level 66, which ends its record");
    }
    if (last_has_type_ && entry.level > open_.back()->level) {
      throw item_error(*open_.back(), "has both a TYPE and items below it");
    }
    while (!open_.empty() && open_.back()->level >= entry.level) open_.pop_back();
  }

  void give_type(Entry& entry, const Token& name) {
    const auto found = types_.find(to_upper(name.text));
    if (found == types_.end()) {
      throw context_.error(name, concat("unrecognized usage or type ", excerpt(name.text)))
          .with_detail("A type must have a TYPEDEF entry before it is used.");
    }
    const Entry& type = found->second;
    if (&type == open_type_ && !is_outermost(entry)) {
      throw item_error(entry, "is part of its own type");
    }
    if (entry.picture || entry.usage || entry.sign) {
      throw item_error(entry, "has both a TYPE and a PICTURE, USAGE or SIGN");
    }
    if (type.occurs) throw item_error(type, "is a TYPEDEF, and cannot have OCCURS");
    context_.grow(size_of(type));
    entry.picture = type.picture;
    entry.byte_length = type.byte_length;
    entry.usage = type.usage;
    entry.sign = type.sign;
    entry.is_unsigned = type.is_unsigned;
    entry.date_format = type.date_format;
    entry.synchronized = entry.synchronized || type.synchronized;
    entry.blank_when_zero = entry.blank_when_zero || type.blank_when_zero;
    entry.justified = entry.justified || type.justified;
    if (!entry.has_value_clause) {
      entry.has_value_clause = type.has_value_clause;
      entry.initial_value = type.initial_value;
    }
    entry.children = type.children;
    adopt_children(entry, entry);
  }

  // Counts the copies of a type's entries, and keeps their levels rising, which bounds the depth.
  void adopt_children(Entry& parent, const Entry& user) {
    const int parent_level = is_outermost(parent) ? kRecordLevel : parent.level;
    for (Entry& child : parent.children) {
      count(user);
      context_.grow(size_of(child));
      if (is_alias(child)) {
        if (child.level == kRenamesLevel) adopt_children(child, user);
        continue;
      }
      if (parent_level == kDeepestLevel)
        throw item_error(user, "has a TYPE that reaches past level 49");
      child.level = std::max(child.level, parent_level + 1);
      adopt_children(child, user);
    }
  }

  ParseContext& context_;
  std::vector<Entry> roots_;
  std::vector<TableDeclaration> declarations_;
  std::unordered_map<std::string, Entry> types_;
  std::vector<Entry*> open_;          // the last item and the groups around it, outermost first
  const Entry* open_type_ = nullptr;  // the TYPEDEF that they are part of
  bool last_has_type_ = false;
  size_t entries_ = 0;
};

}  // namespace

std::vector<Entry> read_tree(Cursor& cursor, OperandReader& operands) {
  TreeBuilder builder(cursor.context());
  while (!cursor.at_end()) {
    if (cursor.at(Token::Kind::Sql)) {
      builder.declare_table(cursor.next().text);
    } else if (std::optional<Description> description = read_entry(cursor, operands)) {
      builder.add(*description);
    }
  }
  return std::move(builder).finish();
}

}  // namespace cobol_fdw::copybook
