#pragma once

namespace cobol_fdw {

// Set once by the server. It throws when the statement has been cancelled.
inline void (*interrupt_hook)() = nullptr;

// Every loop whose length depends on the input, and every wait, calls this at least every few
// milliseconds. What it throws is no Error, and must not be swallowed.
inline void check_interrupts() {
  if (interrupt_hook != nullptr) interrupt_hook();
}

}  // namespace cobol_fdw
