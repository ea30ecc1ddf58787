#include "cobol_fdw/storage/program.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/file_descriptor.hpp"
#include "cobol_fdw/storage/process.hpp"

namespace cobol_fdw::storage {
namespace {

constexpr int kWaitMilliseconds = 100;
constexpr int kPipeBytes = 256 << 10;
// How long a program whose output makes no sense is given to exit with a failure.
constexpr std::chrono::milliseconds kPatience{250};

std::string describe(Process::Ending ending) {
  if (ending.by_signal) {
    return concat("It was terminated by signal ", ending.code, ": ", strsignal(ending.code), ".");
  }
  const char* meaning = ending.code == 127   ? " (command not found)"
                        : ending.code == 126 ? " (command not executable)"
                                             : "";
  return concat("It exited with exit code ", ending.code, meaning, ".");
}

class ProgramSource final : public ByteSource {
 public:
  ProgramSource(const std::string& command, uint64_t& bytes_read)
      : ByteSource(concat("the output of program ", quote(command))),
        command_(command),
        bytes_read_(bytes_read) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure(errno, "start program", command);
    output_ = FileDescriptor(ends[0]);
    const FileDescriptor write_end(ends[1]);
    // A larger pipe saves task switches; a refusal does no other harm.
    fcntl(output_.get(), F_SETPIPE_SZ, kPipeBytes);
    process_.emplace(command, write_end.get());
  }

  size_t read(uint64_t /*offset*/, std::span<uint8_t> into) override {
    while (process_) {
      if (const size_t count = step(into); count > 0) return count;
    }
    return 0;
  }

  void report_failure() override {
    std::array<uint8_t, 4096> discarded{};
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (process_ && std::chrono::steady_clock::now() < deadline) step(discarded);
  }

 private:
  // Waits a moment for output or, once that has ended, for the exit status.
  size_t step(std::span<uint8_t> into) {
    check_interrupts();
    if (output_.is_open()) return receive(into);
    const auto ending = process_->ending();
    if (!ending) {
      wait_for_input(-1, 1);
      return 0;
    }
    process_.reset();
    if (ending->code == 0) return 0;
    throw Error(ErrorKind::ProgramFailed, concat("program ", quote(command_), " failed"))
        .with_detail(describe(*ending))
        .with_hint("Its error output is in the server's log.");
  }

  size_t receive(std::span<uint8_t> into) {
    if (!wait_for_input(output_.get(), kWaitMilliseconds)) return 0;
    const ssize_t count = ::read(output_.get(), into.data(), into.size());
    if (count < 0 && errno == EINTR) return 0;
    if (count < 0) throw system_failure(errno, "read from program", command_);
    if (count == 0) output_ = FileDescriptor();
    bytes_read_ += count;
    return count;
  }

  std::string command_;
  uint64_t& bytes_read_;
  std::optional<Process> process_;
  FileDescriptor output_;  // closed first, which is enough to stop most programs
};

class ProgramStorage final : public Storage {
 public:
  explicit ProgramStorage(std::string command) : command_(std::move(command)) {}

  Abilities abilities() const override {
    return {.can_seek = false,
            .can_reread = false,
            .serves_workers = false,
            .lists_cheaply = false,
            .read_bytes = kPipeBytes};
  }
  std::string_view label() const override { return "Program"; }
  std::vector<Object> list(const std::string& /*pattern*/) const override { return {Object{}}; }
  std::unique_ptr<ByteSource> open(const Object& /*object*/, uint64_t& bytes_read) const override {
    return std::make_unique<ProgramSource>(command_, bytes_read);
  }

 private:
  std::string command_;
};

}  // namespace

std::unique_ptr<Storage> make_program_storage(std::string command) {
  return std::make_unique<ProgramStorage>(std::move(command));
}

}  // namespace cobol_fdw::storage
