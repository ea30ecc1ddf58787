#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

// Random copybooks whose fields move, and records for them. A record is written from left to right,
// as a COBOL program or an unload utility would, with no use of the offsets that are under test.
namespace cobol_fdw::scan {

// The number of a record, the name of a text field, and its subscripts from 0.
using FieldKey = std::tuple<size_t, std::string, std::vector<uint32_t>>;
using FieldValues = std::map<FieldKey, std::string>;

class RecordBuilder {
 public:
  struct Style {
    bool slides = true;
    bool pads_varchars = true;
    std::string null_indicators;  // "before", "after" or empty; if set, there are no tables
  };

  RecordBuilder(uint32_t seed, Style style);

  const std::string& copybook() const { return copybook_; }
  const std::string& rules() const { return rules_; }
  const std::vector<std::string>& tables() const { return tables_; }

  // In Latin-1. What it holds is added to values().
  std::string next_record();
  const FieldValues& values() const { return values_; }

 private:
  enum class Kind { Text, Varchar, Counter, Flag, FixedTable, CountedTable, OptionalGroup };

  struct Node {
    Kind kind = Kind::Text;
    std::string name;
    uint32_t most = 0;   // characters, or elements
    std::string driver;  // the counter or flag of a table
    bool is_nullable = false;
    std::vector<Node> children = {};
  };

  uint32_t below(uint32_t limit) { return random_() % limit; }
  Node make_node(Kind kind);
  std::vector<Node> make_items(int depth, std::vector<std::string> counters);
  void describe(const std::vector<Node>& nodes, int level);
  void declare_table();
  size_t full_size(const Node& node) const;
  void write(const std::vector<Node>& nodes);
  void write_field(const Node& node);
  void write_table(const Node& node);

  std::mt19937 random_;
  Style style_;
  int names_ = 0;
  std::vector<Node> items_;
  std::string copybook_;
  std::string rules_;
  std::vector<std::string> tables_;

  size_t records_ = 0;
  std::string bytes_;
  std::vector<uint32_t> subscripts_;
  std::map<std::string, uint32_t> drivers_;  // the latest value of each counter and flag
  FieldValues values_;
};

}  // namespace cobol_fdw::scan
