#pragma once

#include <string_view>
#include <type_traits>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

// The border between the server's errors, which are long jumps, and C++ exceptions.
//
// Code in pg/ is of two kinds. Server-style code may raise errors, so it holds nothing with a
// destructor and throws nothing: the callbacks, and what is passed to call_server. All other code
// runs inside a guard, and reaches whatever can raise only through call_server.
namespace cobol_fdw::pg {

// A server error on its way up through C++ frames, to be raised again as it was.
struct ServerError {
  ErrorData* data;
};

void run_catching_server_errors(void (*function)(void*), void* argument);
void save_current_exception() noexcept;
[[noreturn]] void raise_saved_exception();

// Runs server-style code from C++. An error in it becomes a ServerError.
template <typename Function>
auto call_server(Function function) {
  using Result = decltype(function());
  if constexpr (std::is_void_v<Result>) {
    run_catching_server_errors([](void* f) { (*static_cast<Function*>(f))(); }, &function);
  } else {
    static_assert(std::is_trivially_destructible_v<Result>);
    Result result{};
    call_server([&] { result = function(); });
    return result;
  }
}

// Runs C++ from server-style code. An exception in it becomes an error.
template <typename Function>
auto guard(Function function) {
  static_assert(std::is_trivially_destructible_v<Function>);
  try {
    return function();
  } catch (...) {
    save_current_exception();
  }
  raise_saved_exception();
}

// The name of an error's SQLSTATE, as PL/pgSQL knows it.
std::string_view condition_name(ErrorKind kind);

// From C++.
void send_notice(std::string_view message, std::string_view detail, std::string_view hint);

// The interrupt_hook and the wait_hook.
void throw_if_interrupted();
bool wait_on_latch(int descriptor, int milliseconds);

}  // namespace cobol_fdw::pg
