#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/options/catalog.hpp"

namespace cobol_fdw::fuzz {

// A fuzzer's input: lines of name=value, and then parts, each after a line of "%%".
class Case {
 public:
  explicit Case(std::string_view input);

  // Counted from 0, and empty if it is missing.
  std::string_view part(size_t index) const;

  // These remove the settings that are meant for the fuzzer itself.
  std::string take(std::string_view name);
  size_t take_number(std::string_view name);
  std::vector<Settings> take_sections(std::string_view first_name);

  // The remaining settings, checked as a table's. They cannot name a file or a program.
  TableOptions options(std::string_view copybook) const;

 private:
  Settings settings_;
  std::vector<std::string_view> parts_;
};

// Each target defines this. It may throw an Error, and nothing else.
void run(Case input);

// Ends the process, for libFuzzer to report, unless a promise is kept.
void require(bool is_kept, std::string_view promise);

void check_error(const Error& error);

// Whether the action ends without an Error.
template <typename Action>
bool succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    check_error(error);
    return false;
  }
}

// As SQL would give it: without a zero byte.
std::string sql_text(std::string_view bytes);

// Copies of the bytes, at least one, that come to about this size.
std::string repeated(std::string_view bytes, size_t size);

}  // namespace cobol_fdw::fuzz
