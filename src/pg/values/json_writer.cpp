// Makes json and jsonb values of a batch's decoded fields. A jsonb is written straight in its
// stored form, which utils/jsonb.h describes and pg_upgrade keeps from changing.

#include "cobol_fdw/pg/values/json_writer.hpp"

#include <cstring>
#include <tuple>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/number_text.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/values/datums.hpp"
#include "cobol_fdw/pg/values/exact_values.hpp"
#include "cobol_fdw/scan/fields/json_reader.hpp"

namespace cobol_fdw::pg {
namespace {

using scan::JsonNode;

// A JsonNode with what it takes to write it.
struct Node {
  enum class Kind { Object, Array, Text, Number, Float, Bytes };

  explicit Node(const JsonNode& node)
      : source(&node),
        kind(kind_of(node)),
        key(call_server([&] { return to_database(node.key); })),
        children(node.children.begin(), node.children.end()),
        has_optional_members(std::ranges::any_of(node.children, &JsonNode::is_optional)) {}

  static Kind kind_of(const JsonNode& node) {
    if (node.kind == JsonNode::Kind::Object) return Kind::Object;
    if (node.kind == JsonNode::Kind::Array) return Kind::Array;
    const layout::Field& field = node.column->field;
    if (field.is_text()) return Kind::Text;
    return field.is_decimal() ? Kind::Number : field.is_float() ? Kind::Float : Kind::Bytes;
  }

  bool is_in_use(size_t row) const { return source->is_in_use(row); }
  bool is_null(size_t row) const { return source->is_null(row); }

  // JSON has no number for NaN and the infinities, so they are strings, as to_jsonb makes them.
  bool is_finite(size_t row) const { return is_digit(values->text(row).back()); }

  const JsonNode* source;
  Kind kind;
  std::string key;  // in the database's encoding
  std::vector<Node> children;
  bool has_optional_members;

  decode::Values* values = nullptr;  // of the current batch
  decode::Values hexadecimal;

  // The rest is for jsonb.
  DatumMaker maker;
  const Datum* numerics = nullptr;
  std::vector<Datum> parsed_floats;
  std::string opening;  // of an object whose members are all there
};

// Bytes are spelt as a bytea prints.
void spell_bytes(const decode::Values& bytes, decode::Values& out) {
  out.reset(decode::Form::Text, bytes.count);
  for (size_t row = 0; row < bytes.count; ++row) {
    out.set_text(row, "\\x" + to_lower(to_hex(as_bytes(bytes.text(row)))));
  }
}

// What the two forms share: the tree, and the document that is being written.
class Writer : public scan::JsonWriter {
 public:
  Writer(const table::Column& column, const JsonNode& root) : column_(column), root_(root) {}

  void write(std::span<const uint32_t> rows, decode::Values& out) final {
    begin_batch();
    take_values(root_);
    out_ = &out;
    for (size_t document = 0; document < rows.size(); ++document) {
      size_ = 0;
      make_room(0);
      write_document(document);
      out.end_text(rows[document], size_);
    }
  }

 protected:
  virtual void begin_batch() {}
  virtual void take_numbers(Node& /*node*/) {}
  virtual void write_document(size_t row) = 0;

  // Adds so many bytes to the document, and returns the first. It is valid until the next call.
  char* extend(size_t size) {
    if (size_ + size > room_) [[unlikely]]
      make_room(size);
    return document_ + std::exchange(size_, size_ + size);
  }

  void put(std::string_view bytes) {
    std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }

  const table::Column& column_;
  Node root_;
  char* document_ = nullptr;
  size_t size_ = 0;

 private:
  void take_values(Node& node) {
    for (Node& child : node.children) take_values(child);
    if (node.source->reader == nullptr) return;
    node.values = &node.source->reader->values();
    if (node.kind == Node::Kind::Bytes) {
      spell_bytes(*node.values, node.hexadecimal);
      node.values = &node.hexadecimal;
    } else if (node.kind != Node::Kind::Text) {
      take_numbers(node);
    }
  }

  void make_room(size_t more) {
    constexpr size_t kLeastRoom = 4096;
    constexpr size_t kMaxBytes = JENTRY_OFFLENMASK;
    if (size_ + more > kMaxBytes) {
      throw Error(ErrorKind::LimitExceeded, concat("a value of column ", quote(column_.name),
                                                   " is longer than the limit of 256 MiB"));
    }
    if (size_ > 0) check_interrupts();
    room_ = std::min(kMaxBytes, size_ + more + std::max(kLeastRoom, size_ / 4));
    document_ = out_->begin_text(room_);
  }

  decode::Values* out_ = nullptr;
  size_t room_ = 0;
};

// Writes keys in the copybook's order, and no spaces, as to_json does.
class TextWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  void write_document(size_t row) override { put_value(root_, row); }

  void put_value(const Node& node, size_t row) {
    if (node.is_null(row)) return put("null");
    switch (node.kind) {
      case Node::Kind::Object:
        return put_object(node, row);
      case Node::Kind::Array:
        return put_array(node, row);
      case Node::Kind::Number:
        return put(number_.of(node.values->decimal(row)));
      case Node::Kind::Float:
        if (node.is_finite(row)) return put(node.values->text(row));
        [[fallthrough]];
      default:
        return put_string(node.values->text(row));
    }
  }

  void put_object(const Node& node, size_t row) {
    put("{");
    const size_t start = size_;
    for (const Node& member : node.children) {
      if (!member.is_in_use(row)) continue;
      if (size_ > start) put(",");
      put_string(member.key);
      put(":");
      put_value(member, row);
    }
    put("}");
  }

  void put_array(const Node& node, size_t row) {
    const std::vector<uint32_t>& firsts = node.source->first_elements;
    put("[");
    for (size_t element = firsts[row]; element < firsts[row + 1]; ++element) {
      if (element > firsts[row]) put(",");
      put_value(node.children.front(), element);
    }
    put("]");
  }

  void put_string(std::string_view text) {
    const auto needs_escape = [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; };
    put("\"");
    for (;;) {
      const size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
      put(text.substr(0, plain));
      if (plain == text.size()) break;
      put_escape(text.substr(plain, 1));
      text.remove_prefix(plain + 1);
    }
    put("\"");
  }

  void put_escape(std::string_view character) {
    constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
    constexpr std::string_view kLetters = "\"\\bfnrt";
    const size_t found = kEscaped.find(character);
    put(found != std::string_view::npos ? concat('\\', kLetters[found])
                                        : "\\u00" + to_lower(to_hex(as_bytes(character))));
  }

  decode::NumberText number_;
};

// A container is a word with its kind and count, a JEntry for each child, and then the children. An
// object's children are its keys, in order of length and then of bytes, and then their values.
class BinaryWriter final : public Writer {
 public:
  BinaryWriter(const table::Column& column, const JsonNode& root, MemoryContext memory)
      : Writer(column, root), parent_memory_(memory) {
    sort_keys(root_);
  }

 private:
  // Where the next JEntry of a container goes, and where its children begin.
  struct Entries {
    size_t first;
    size_t data;
    size_t count = 0;
  };

  void sort_keys(Node& node) {
    for (Node& child : node.children) sort_keys(child);
    if (node.kind != Node::Kind::Object) return;
    std::ranges::sort(node.children, {}, [](const Node& member) {
      return std::tuple(member.key.size(), std::string_view(member.key));
    });
    const auto twin = std::ranges::adjacent_find(node.children, {}, &Node::key);
    if (twin == node.children.end()) return;
    throw Error(ErrorKind::Copybook, concat("column ", quote(column_.name), " would have the key ",
                                            quote(twin->source->key), " twice in one object"))
        .with_detail("Two items have that name, and jsonb would keep the value of only one.")
        .with_hint("Declare the column as json, which keeps both.");
  }

  void begin_batch() override {
    if (float_memory_ != nullptr) MemoryContextReset(float_memory_);
  }

  void take_numbers(Node& node) override {
    decode::Values& values = *node.values;
    if (node.kind == Node::Kind::Number) {
      node.numerics = node.maker.make(values, layout::TypeKind::Numeric, values.scale).values;
      return;
    }
    if (float_memory_ == nullptr) float_memory_ = make_child_context(parent_memory_);
    const MemoryScope scope(float_memory_);
    node.parsed_floats.resize(values.count);
    node.numerics = node.parsed_floats.data();
    call_server([&] {
      for (size_t row = 0; row < values.count; ++row) {
        if (node.is_null(row) || !node.is_finite(row)) continue;
        const std::string_view text = values.text(row);
        node.parsed_floats[row] = parse_numeric(pnstrdup(text.data(), text.size()));
      }
    });
  }

  void write_document(size_t row) override {
    if (root_.kind <= Node::Kind::Array) {
      put_value(root_, row);
    } else {
      Entries entries = put_header(JB_FARRAY | JB_FSCALAR, 1, 1);
      put_child(entries, root_, row);
    }
  }

  // Returns the type bits of the value's JEntry.
  [[gnu::always_inline]] JEntry put_value(Node& node, size_t row) {
    if (node.is_null(row)) return JENTRY_ISNULL;
    if (node.kind <= Node::Kind::Array) {
      node.kind == Node::Kind::Object ? put_object(node, row) : put_array(node, row);
      return JENTRY_ISCONTAINER;
    }
    if (node.kind == Node::Kind::Number ||
        (node.kind == Node::Kind::Float && node.is_finite(row))) {
      const char* numeric = DatumGetPointer(node.numerics[row]);
      align();
      put({numeric, VARSIZE(numeric)});
      return JENTRY_ISNUMERIC;
    }
    put(node.values->text(row));
    return JENTRY_ISSTRING;
  }

  void put_object(Node& node, size_t row) {
    Entries entries = put_keys(node, row);
    for (Node& member : node.children) {
      if (!node.has_optional_members || member.is_in_use(row)) put_child(entries, member, row);
    }
  }

  // All that precedes an object's values is the same in every row, unless members come and go.
  Entries put_keys(Node& node, size_t row) {
    align();
    const size_t start = size_;
    if (!node.opening.empty()) {
      put(node.opening);
      const size_t count = node.children.size();
      return {start + sizeof(uint32), start + sizeof(uint32) + 2 * count * sizeof(JEntry), count};
    }
    const auto is_there = [&](const Node& member) { return member.is_in_use(row); };
    const size_t count = std::ranges::count_if(node.children, is_there);
    Entries entries = put_header(JB_FOBJECT, count, 2 * count);
    for (const Node& member : node.children) {
      if (!is_there(member)) continue;
      put(member.key);
      put_entry(entries, JENTRY_ISSTRING, member.key.size());
    }
    if (!node.has_optional_members) node.opening.assign(document_ + start, size_ - start);
    return entries;
  }

  void put_array(Node& node, size_t row) {
    const size_t first = node.source->first_elements[row];
    const size_t count = node.source->first_elements[row + 1] - first;
    Entries entries = put_header(JB_FARRAY, count, count);
    for (size_t i = 0; i < count; ++i) put_child(entries, node.children.front(), first + i);
  }

  Entries put_header(uint32 flags, size_t count, size_t entry_count) {
    align();
    const size_t start = size_;
    const uint32 header = flags | count;
    std::memcpy(extend(sizeof(header) + entry_count * sizeof(JEntry)), &header, sizeof(header));
    return {start + sizeof(header), size_};
  }

  [[gnu::always_inline]] void put_child(Entries& entries, Node& node, size_t row) {
    const size_t start = size_;
    const JEntry type = put_value(node, row);
    put_entry(entries, type, size_ - start);
  }

  // Most entries have their child's length. Some have its end, so that a search can skip ahead.
  void put_entry(Entries& entries, JEntry type, size_t length) {
    const bool has_offset = entries.count % JB_OFFSET_STRIDE == 0;
    const JEntry entry = type | (has_offset ? JENTRY_HAS_OFF | (size_ - entries.data) : length);
    std::memcpy(document_ + entries.first + entries.count++ * sizeof(entry), &entry, sizeof(entry));
  }

  // The padding counts as part of the child that follows it. The heap has a margin to write in.
  void align() { std::memset(extend(INTALIGN(size_) - size_), 0, ALIGNOF_INT); }

  MemoryContext parent_memory_;
  MemoryContext float_memory_ = nullptr;
};

}  // namespace

std::unique_ptr<scan::JsonWriter> make_json_writer(const table::Column& column,
                                                   const JsonNode& root, MemoryContext memory) {
  if (column.type.kind != layout::TypeKind::Jsonb)
    return std::make_unique<TextWriter>(column, root);
  return std::make_unique<BinaryWriter>(column, root, memory);
}

}  // namespace cobol_fdw::pg
