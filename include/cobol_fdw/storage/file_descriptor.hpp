#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include "cobol_fdw/base/error.hpp"

namespace cobol_fdw::storage {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

// `could not open file "x": No such file or directory`, from the action "open file" and an errno.
Error system_failure(int code, std::string_view action, std::string_view name);

// For a source whose name is such as `file "x"`.
Error changed_while_read(std::string_view source);

}  // namespace cobol_fdw::storage
