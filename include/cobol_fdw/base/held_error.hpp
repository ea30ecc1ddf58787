#pragma once

#include <exception>
#include <utility>

namespace cobol_fdw {

// An error that is thrown only after the rows before it have been returned. A query that stops
// early, as under LIMIT, then succeeds or fails whatever the size of a batch.
class HeldError {
 public:
  // These replace any error that is held. The second is called in a catch block.
  template <typename Exception>
  void hold(Exception error) {
    error_ = std::make_exception_ptr(std::move(error));
  }
  void hold_current() { error_ = std::current_exception(); }

  explicit operator bool() const { return error_ != nullptr; }
  void clear() { error_ = nullptr; }

  // The error stays held, so that nothing is read past it.
  void throw_if_held() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

}  // namespace cobol_fdw
