#pragma once

#include <poll.h>

namespace cobol_fdw {

// Set once by the server. It throws when the statement has been cancelled.
inline void (*interrupt_hook)() = nullptr;

// Every loop whose length depends on the input, and every wait, calls this at least every few
// milliseconds. What it throws is no Error, and must not be swallowed.
inline void check_interrupts() {
  if (interrupt_hook != nullptr) interrupt_hook();
}

// Set once by the server, whose own waits end at an interrupt and show in its statistics.
inline bool (*wait_hook)(int descriptor, int milliseconds) = nullptr;

// Waits for at most so long, and tells whether the descriptor can be read. With -1 it only sleeps.
inline bool wait_for_input(int descriptor, int milliseconds) {
  check_interrupts();
  if (wait_hook != nullptr) return wait_hook(descriptor, milliseconds);
  pollfd waiting{descriptor, POLLIN, 0};
  return poll(&waiting, 1, milliseconds) > 0;
}

}  // namespace cobol_fdw
