#include "cobol_fdw/storage/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/file_descriptor.hpp"

namespace cobol_fdw::storage {
namespace {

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

// How long a command has to remove its temporary files before it is killed.
constexpr int kGraceMilliseconds = 100;

struct SpawnSettings {
  SpawnSettings() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

std::optional<Process::Ending> ending_of(pid_t shell) noexcept {
  siginfo_t info{};
  // If other code has already reaped the shell, its status is lost and must not count as success.
  if (waitid(P_PID, shell, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return Process::Ending{false, -1};
  }
  if (info.si_pid == 0) return std::nullopt;
  return Process::Ending{info.si_code != CLD_EXITED, info.si_status};
}

// The shell is reaped last, since until then no other group can get its number.
void stop(pid_t shell) noexcept {
  kill(-shell, SIGTERM);
  for (int waited = 0; waited < kGraceMilliseconds && !ending_of(shell); ++waited) {
    poll(nullptr, 0, 1);
  }
  kill(-shell, SIGKILL);
  // A shell that we may not signal, such as sudo, is not waited for, since that wait could not be
  // cancelled.
  const int flags = kill(shell, SIGKILL) == 0 ? 0 : WNOHANG;
  while (waitpid(shell, nullptr, flags) < 0 && errno == EINTR) {
  }
}

// A terminated server process exits without unwinding its stack, so these are stopped at exit. The
// set is never destroyed, because the server's own exit handler may yet destroy a Process.
std::set<pid_t>& running_shells() {
  static auto* const shells = [] {
    std::atexit([] {
      for (const pid_t shell : std::exchange(running_shells(), {})) stop(shell);
    });
    return new std::set<pid_t>;
  }();
  return *shells;
}

Process::Process(const std::string& command, int output) {
  const auto check = [&](int code) {
    if (code != 0) throw system_failure(code, "start program", command);
  };
  SpawnSettings settings;

  check(posix_spawn_file_actions_adddup2(&settings.actions, output, STDOUT_FILENO));
  check(
      posix_spawn_file_actions_addopen(&settings.actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
  // Older servers do not mark their files and the client's socket to be closed.
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", failure)) {
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO) check(posix_spawn_file_actions_addclose(&settings.actions, number));
  }
  check(failure.value());

  // The server ignores SIGPIPE, which would keep a pipeline running after its reader had gone.
  sigset_t signals;
  sigfillset(&signals);
  check(posix_spawnattr_setsigdefault(&settings.attributes, &signals));
  sigemptyset(&signals);
  check(posix_spawnattr_setsigmask(&settings.attributes, &signals));
  check(posix_spawnattr_setflags(&settings.attributes, POSIX_SPAWN_SETPGROUP |
                                                           POSIX_SPAWN_SETSIGDEF |
                                                           POSIX_SPAWN_SETSIGMASK));

  std::array<std::string, 3> words = {"sh", "-c", command};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
  check(posix_spawn(&id_, "/bin/sh", &settings.actions, &settings.attributes, arguments.data(),
                    environ));
  running_shells().insert(id_);
}

Process::~Process() {
  if (running_shells().erase(id_) > 0) stop(id_);
}

std::optional<Process::Ending> Process::ending() const noexcept {
  return ending_of(id_);
}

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
