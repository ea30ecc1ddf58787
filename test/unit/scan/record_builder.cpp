#include "record_builder.hpp"

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::scan {
namespace {

constexpr uint32_t kLargestCount = 3;
constexpr int kDeepest = 3;

}  // namespace

RecordBuilder::RecordBuilder(uint32_t seed, Style style) : random_(seed), style_(std::move(style)) {
  items_ = make_items(style_.null_indicators.empty() ? 0 : kDeepest, {});
  items_.push_back(make_node(Kind::Varchar));
  if (below(2) == 0) items_.push_back(make_node(Kind::Text));
  if (!style_.null_indicators.empty()) declare_table();
  copybook_ += "01 R.\n";
  describe(items_, 5);
}

RecordBuilder::Node RecordBuilder::make_node(Kind kind) {
  return {kind, concat("F", names_++, "X"), 1 + below(4), ""};
}

// A table may use any counter that has come before it, in its own element or in one around that.
std::vector<RecordBuilder::Node> RecordBuilder::make_items(int depth,
                                                           std::vector<std::string> counters) {
  std::vector<Node> nodes;
  for (uint32_t left = 1 + below(depth == 0 ? 4 : 2); left > 0; --left) {
    const uint32_t choice = below(depth < kDeepest ? 7 : 2);
    if (choice < 2) {
      nodes.push_back(make_node(choice == 0 ? Kind::Text : Kind::Varchar));
      continue;
    }
    Node table = make_node(choice == 2   ? Kind::FixedTable
                           : choice == 3 ? Kind::OptionalGroup
                                         : Kind::CountedTable);
    if (table.kind == Kind::FixedTable) {
      table.most = 2;
    } else if (table.kind == Kind::OptionalGroup) {
      nodes.push_back(make_node(Kind::Flag));
      table.most = 1;
      table.driver = nodes.back().name;
    } else {
      if (counters.empty() || below(2) == 0) {
        nodes.push_back(make_node(Kind::Counter));
        counters.push_back(nodes.back().name);
      }
      table.most = kLargestCount;
      table.driver = counters[below(counters.size())];
    }
    table.children = make_items(depth + 1, counters);
    nodes.push_back(std::move(table));
  }
  return nodes;
}

void RecordBuilder::declare_table() {
  std::vector<std::string> columns;
  for (Node& node : items_) {
    node.is_nullable = below(3) > 0 || &node == &items_.back();
    columns.push_back(concat(node.name, node.kind == Kind::Varchar ? " VARCHAR(" : " CHAR(",
                             node.most, node.is_nullable ? ")" : ") NOT NULL"));
  }
  copybook_ = concat("EXEC SQL DECLARE T TABLE (\n", join(columns, ",\n"), ") END-EXEC.\n");
}

void RecordBuilder::describe(const std::vector<Node>& nodes, int level) {
  for (const Node& node : nodes) {
    copybook_ += concat(level, ' ', node.name);
    if (node.kind == Kind::Varchar) {
      copybook_ += concat("-V.\n49 ", node.name, "-L PIC S9(4) COMP.\n49 ", node.name);
    }
    if (node.kind == Kind::Text || node.kind == Kind::Varchar) {
      copybook_ += concat(" PIC X(", node.most, ").\n");
    } else if (node.children.empty()) {
      copybook_ += node.kind == Kind::Counter ? " PIC 9.\n" : " PIC X.\n";
    } else {
      copybook_ += node.driver.empty()
                       ? concat(" OCCURS ", node.most, ".\n")
                       : concat(" OCCURS 0 TO ", node.most, " DEPENDING ON ", node.driver, ".\n");
      if (node.kind == Kind::OptionalGroup)
        rules_ += concat(node.name, " WHEN ", node.driver, " = 'Y';");
      tables_.push_back(node.name);
      describe(node.children, level + 5);
    }
  }
}

// Of one occurrence.
size_t RecordBuilder::full_size(const Node& node) const {
  if (node.kind == Kind::Text) return node.most;
  if (node.kind == Kind::Varchar) return 2 + node.most;
  size_t size = node.children.empty() ? 1 : 0;
  for (const Node& child : node.children)
    size += full_size(child) * (child.children.empty() ? 1 : child.most);
  return size;
}

std::string RecordBuilder::next_record() {
  bytes_.clear();
  write(items_);
  ++records_;
  return bytes_;
}

void RecordBuilder::write(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) node.children.empty() ? write_field(node) : write_table(node);
}

void RecordBuilder::write_field(const Node& node) {
  std::string text;
  if (node.kind == Kind::Counter) {
    bytes_ += concat(drivers_[node.name] = below(kLargestCount + 1));
    return;
  }
  if (node.kind == Kind::Flag) {
    text = (drivers_[node.name] = below(2)) == 1 ? "Y" : "N";
  } else {
    text.resize(node.kind == Kind::Text ? node.most : below(node.most + 1));
    for (char& letter : text) letter = static_cast<char>('a' + below(26));
  }

  const bool is_null = node.is_nullable && below(3) == 0;
  const auto write_indicator = [&](std::string_view side, char mark) {
    if (node.is_nullable && style_.null_indicators == side) bytes_ += is_null ? mark : '\0';
  };
  write_indicator("before", '\xFF');
  if (node.kind == Kind::Varchar) bytes_ += {'\0', static_cast<char>(text.size())};
  bytes_ += text;
  if (node.kind == Kind::Varchar && style_.pads_varchars)
    bytes_.append(node.most - text.size(), '#');
  write_indicator("after", '?');
  if (!is_null) values_[{records_, node.name, subscripts_}] = text;
}

void RecordBuilder::write_table(const Node& node) {
  const uint32_t count = node.driver.empty() ? node.most : drivers_.at(node.driver);
  for (subscripts_.push_back(0); subscripts_.back() < count; ++subscripts_.back())
    write(node.children);
  subscripts_.pop_back();
  if (!style_.slides) bytes_.append((node.most - count) * full_size(node), '#');
}

}  // namespace cobol_fdw::scan
