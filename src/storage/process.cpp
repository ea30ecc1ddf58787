#include "cobol_fdw/storage/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "cobol_fdw/storage/file_descriptor.hpp"

namespace cobol_fdw::storage {
namespace {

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

}  // namespace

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

}  // namespace cobol_fdw::storage
