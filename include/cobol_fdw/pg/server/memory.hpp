#pragma once

#include <utility>

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {

// Makes a C++ object that lives as long as a memory context. After an error that context's end is
// the only notice that the server gives. Call it from C++.
template <typename Object, typename... Arguments>
Object* make_owned(MemoryContext owner, Arguments&&... arguments) {
  auto* callback = static_cast<MemoryContextCallback*>(
      call_server([&] { return MemoryContextAlloc(owner, sizeof(MemoryContextCallback)); }));
  auto* object = new Object(std::forward<Arguments>(arguments)...);
  callback->func = [](void* owned) { delete static_cast<Object*>(owned); };
  callback->arg = object;
  MemoryContextRegisterResetCallback(owner, callback);
  return object;
}

// From C++. The context ends with its parent, before the objects that the parent owns, so their
// destructors must leave it alone.
inline MemoryContext make_child_context(MemoryContext parent) {
  return call_server(
      [&] { return AllocSetContextCreate(parent, "cobol_fdw", ALLOCSET_DEFAULT_SIZES); });
}

// Makes a context the current one for a scope of C++.
class MemoryScope {
 public:
  explicit MemoryScope(MemoryContext memory) : previous_(MemoryContextSwitchTo(memory)) {}
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope() { MemoryContextSwitchTo(previous_); }

 private:
  MemoryContext previous_;
};

}  // namespace cobol_fdw::pg
