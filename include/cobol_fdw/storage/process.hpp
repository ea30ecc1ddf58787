#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace cobol_fdw::storage {

// A shell command in a process group of its own, which outlives neither this object nor exit().
class Process {
 public:
  // It writes to `output`, reads nothing, and shares only our standard error.
  Process(const std::string& command, int output);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  struct Ending {
    bool by_signal = false;
    int code = 0;  // the exit status or the signal
  };

  // Gives nothing while the shell is running, and does not wait.
  std::optional<Ending> ending() const noexcept;

 private:
  pid_t id_ = 0;
};

}  // namespace cobol_fdw::storage
