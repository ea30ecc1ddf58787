#include "cobol_fdw/pg/exec/statement_files.hpp"

#include <ctime>
#include <filesystem>
#include <map>

#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/storage/local_files.hpp"

namespace cobol_fdw::pg {
namespace {

using Files = std::vector<storage::Object>;

// What one statement has seen. It lives as long as the statement's executor state.
class SeenFiles {
 public:
  static SeenFiles& of(EState* statement) {
    const auto found = statements().find(statement);
    return found != statements().end() ? *found->second
                                       : *make_owned<SeenFiles>(statement->es_query_cxt, statement);
  }

  explicit SeenFiles(const EState* statement) : statement_(statement) {
    statements().emplace(statement, this);
  }
  SeenFiles(const SeenFiles&) = delete;
  SeenFiles& operator=(const SeenFiles&) = delete;
  ~SeenFiles() {
    statements().erase(statement_);
    for (size_t i = 0; i < held_.size(); ++i, --all_held) ReleaseExternalFD();
  }

  const Files& list(const InputOptions& input, bool may_be_replaced) {
    const std::tuple key(input.directory, input.filename, input.allow_empty, input.remote);
    if (const auto found = lists_.find(key); found != lists_.end()) return found->second;

    // Another table may have reached the same file by another pattern.
    Files files = scan::find_files(input);
    const std::filesystem::path directory = input.directory.value_or("");
    for (storage::Object& file : files) {
      const std::string path = (directory / file.name).lexically_normal();
      const auto [seen, is_new] = stamps_.try_emplace({path, input.remote});
      if (is_new && may_be_replaced && !is_remote(input)) hold(input.directory, file);
      if (is_new) seen->second = file.stamp;
      file.stamp = seen->second;
    }
    return lists_.emplace(key, std::move(files)).first->second;
  }

 private:
  // Another session's COMMIT must not fail a statement that has yet to open, or to reopen, a file.
  void hold(const storage::Directory& directory, storage::Object& file) {
    constexpr size_t kMaxHeld = 64;
    if (all_held == kMaxHeld) return;
    storage::FileDescriptor descriptor = storage::hold_listed_file(directory, file);
    if (!descriptor.is_open()) return;
    held_.push_back(std::move(descriptor));
    ++all_held;
    ReserveExternalFD();
  }

  // The map is never destroyed, because the server's exit handler may yet end a statement.
  static std::map<const EState*, SeenFiles*>& statements() {
    static auto* const all = new std::map<const EState*, SeenFiles*>;
    return *all;
  }

  static inline size_t all_held = 0;  // by the statements of this backend

  const EState* statement_;
  std::vector<storage::FileDescriptor> held_;
  // One URL can stand for different files under another endpoint or login.
  using Path = std::optional<std::string>;
  std::map<std::tuple<Path, Path, bool, RemoteOptions>, Files> lists_;
  std::map<std::pair<std::string, RemoteOptions>, storage::Stamp> stamps_;
};

// postgres_fdw starts a REPEATABLE READ transaction on every node before any of them looks at a
// file. So a file that is older than each of those transactions is the same file to all the nodes.
void check_predates_transaction(const storage::Object& file) {
  // A file's times come from a clock that lags by up to a tick.
  timespec tick{};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  const auto changed = static_cast<int64>((file.stamp.changed_ns + tick.tv_nsec) / 1000);
  if (time_t_to_timestamptz(0) + changed < GetCurrentTransactionStartTimestamp()) return;
  call_server([&] {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("file \"%s\" has changed since the transaction began", message_text(file.name)),
            errdetail("The other slices of the file may be reading its previous version."),
            errhint("Run the query again in a new transaction."));
  });
}

}  // namespace

Files files_for_statement(EState* statement, const InputOptions& input, bool may_be_replaced) {
  Files files = statement != nullptr && input.filename
                    ? SeenFiles::of(statement).list(input, may_be_replaced)
                    : scan::find_files(input);
  const bool is_divided =
      input.slice.count > 1 && files.size() == 1 && files.front().name == input.filename;
  if (is_divided && IsolationUsesXactSnapshot()) check_predates_transaction(files.front());
  return files;
}

}  // namespace cobol_fdw::pg
