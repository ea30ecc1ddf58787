#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// The pointers in a List, for a range-based loop. The list must not change meanwhile.
template <typename Element>
class Each {
 public:
  struct Iterator {
    const ListCell* cell;

    Element* operator*() const { return static_cast<Element*>(lfirst(cell)); }
    void operator++() { ++cell; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Each(const List* list) : list_(list) {}

  Iterator begin() const { return {list_ != NIL ? list_->elements : nullptr}; }
  Iterator end() const { return {list_ != NIL ? list_->elements + list_->length : nullptr}; }

 private:
  const List* list_;
};

// The node, if it is a Type, and otherwise null.
#define AS_NODE(Type, node) (IsA(node, Type) ? castNode(Type, node) : nullptr)

inline Node* as_node(void* node) {
  return static_cast<Node*>(node);
}

inline Expr* as_expression(void* node) {
  return static_cast<Expr*>(node);
}

inline Expr* expression_at(const List* expressions, int index) {
  return as_expression(list_nth(expressions, index));
}

}  // namespace cobol_fdw::pg
