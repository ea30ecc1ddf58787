// The files that a transaction changes: their locks, savepoints and commit.

#include "cobol_fdw/pg/modify/file_change.hpp"

#include <map>
#include <set>
#include <utility>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {
namespace {

// Takes an advisory lock, so that the server handles waits, cancels and deadlocks. The lock belongs
// to no database, so it holds across all of them and no SQL function can take it.
void lock_file(const storage::FileKey& file) {
  constexpr uint16 kOurKind = 0xC0B;
  const std::string identity = concat(file.folder.device, '/', file.folder.inode, '/', file.name);
  const uint64 hash =
      hash_bytes_extended(as_bytes(identity).data(), static_cast<int>(identity.size()), 0);
  call_server([&] {
    LOCKTAG tag;
    SET_LOCKTAG_ADVISORY(tag, InvalidOid, static_cast<uint32>(hash >> 32),
                         static_cast<uint32>(hash), kOurKind);
    LockAcquire(&tag, ExclusiveLock, false, false);
  });
}

}  // namespace

class Transaction final : public storage::OwnDrafts {
 public:
  // It is never destroyed, because the server's exit handler may yet abort a transaction.
  static Transaction& current() {
    static auto* const transaction = new Transaction;
    return *transaction;
  }

  std::shared_ptr<FileChange> change(storage::DestinationFile destination) {
    const storage::FileKey key = destination.key();
    if (const auto found = changes_.find(key); found != changes_.end()) return found->second;
    lock_file(key);
    destination.observe();
    if (names_in(key.folder).empty()) destination.remove_abandoned_drafts();
    storage::own_drafts = this;
    return changes_.emplace(key, std::make_shared<FileChange>(std::move(destination)))
        .first->second;
  }

  std::optional<storage::Stamp> stamp_of(const storage::FileKey& file) override {
    const auto found = changes_.find(file);
    return found != changes_.end() ? found->second->visible_stamp() : std::nullopt;
  }

  std::vector<std::string> names_in(storage::FolderKey folder) const override {
    std::vector<std::string> names;
    for (auto at = changes_.lower_bound({folder, ""});
         at != changes_.end() && at->first.folder == folder; ++at)
      names.push_back(at->first.name);
    return names;
  }

 private:
  Transaction() {
    call_server([] {
      RegisterXactCallback(on_transaction_event, nullptr);
      RegisterSubXactCallback(on_subtransaction_event, nullptr);
    });
  }

  static void on_transaction_event(XactEvent event, void* /*argument*/) {
    Transaction& transaction = current();
    if (event == XACT_EVENT_PRE_COMMIT) {
      guard([&] { transaction.commit(); });
    } else if (event == XACT_EVENT_PRE_PREPARE) {
      guard([&] { transaction.refuse_to_prepare(); });
    } else if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT ||
               event == XACT_EVENT_PREPARE) {
      transaction.roll_back(InvalidSubTransactionId);
    }
  }

  static void on_subtransaction_event(SubXactEvent event, SubTransactionId own,
                                      SubTransactionId parent, void* /*argument*/) {
    if (event == SUBXACT_EVENT_ABORT_SUB) current().roll_back(own);
    if (event != SUBXACT_EVENT_COMMIT_SUB) return;
    for (const auto& [key, change] : current().changes_) change->hand_to_parent(own, parent);
  }

  // Undoes what has been done since a subtransaction began. A lock taken since then ends too.
  void roll_back(SubTransactionId subtransaction) noexcept {
    for (const auto& [key, change] : changes_) change->roll_back(subtransaction);
    std::erase_if(changes_,
                  [&](const auto& entry) { return entry.second->locked_in_ >= subtransaction; });
    if (changes_.empty()) storage::own_drafts = nullptr;
  }

  std::vector<FileChange*> written_files() const {
    std::vector<FileChange*> files;
    for (const auto& [key, change] : changes_) {
      change->end_turn();
      if (change->state_.content.draft != nullptr) files.push_back(change.get());
    }
    return files;
  }

  void refuse_to_prepare() const {
    if (changes_.empty()) return;
    throw Error(ErrorKind::NotSupported,
                "cannot prepare a transaction that has written a cobol_fdw file");
  }

  // Everything that is likely to fail comes before the first file is replaced.
  void commit() {
    const std::vector<FileChange*> files = written_files();
    if (files.empty()) return;
    for (FileChange* file : files) {
      check_interrupts();
      if (file->state_.ending == FileChange::Ending::MustBeFollowed) {
        throw Error(ErrorKind::InvalidValue,
                    concat("file ", quote(file->destination_.path()), " lacks its last record"))
            .with_detail(
                "The record that now ends it would not read back under the rule WHEN LAST.")
            .with_hint("Write the trailer in the same transaction.");
      }
      file->state_.content.draft->finish();
    }
    check_interrupts();
    // The server would check this only after its callbacks.
    if (IsolationIsSerializable()) call_server([] { PreCommit_CheckForSerializationFailure(); });
    for (FileChange* file : files) file->destination_.check_unchanged();

    for (FileChange* file : files) file->state_.content.draft->publish();
    std::set<int> flushed;
    for (FileChange* file : files) {
      if (flushed.insert(file->destination_.folder()).second) file->destination_.flush_folder();
    }
  }

  std::map<storage::FileKey, std::shared_ptr<FileChange>> changes_;
};

std::shared_ptr<FileChange> FileChange::of(const InputOptions& input) {
  return Transaction::current().change({input.directory, input.filename.value()});
}

FileChange::FileChange(storage::DestinationFile destination)
    : destination_(std::move(destination)) {
  ReserveExternalFD();
}

FileChange::State& FileChange::take_turn(Writer& writer) {
  if (has_turn(writer)) return state_;
  end_turn();
  // The marks must stay sorted, so a command that resumes after a nested one takes the later ID.
  const CommandId command =
      marks_.empty() ? writer.command : std::max(writer.command, marks_.back().command);
  if (marks_.empty() || marks_.back().command != command ||
      marks_.back().subtransaction != writer.subtransaction) {
    marks_.push_back({command, writer.subtransaction, state_});
  }
  writer_ = &writer;
  return state_;
}

void FileChange::end_turn() {
  if (writer_ == nullptr) return;
  // The constraint of a domain can run any SQL while a value is being read back.
  if (std::exchange(is_ending_turn_, true)) {
    throw Error(ErrorKind::NotReady, concat("cannot use file ", quote(destination_.path()),
                                            " while its rows are being checked"));
  }
  try {
    writer_->end_turn();
  } catch (...) {
    is_ending_turn_ = false;
    throw;
  }
  is_ending_turn_ = false;
  writer_ = nullptr;
}

void FileChange::forget(const Writer& writer) noexcept {
  if (has_turn(writer)) writer_ = nullptr;
}

void FileChange::forget_history() {
  const auto is_same_level = [](const Mark& a, const Mark& b) {
    return a.subtransaction == b.subtransaction;
  };
  marks_.erase(std::unique(marks_.begin(), marks_.end(), is_same_level), marks_.end());
}

// As with a table, a snapshot sees the rows of earlier commands, and so never its own statement's.
std::optional<storage::Stamp> FileChange::visible_stamp() {
  const CommandId reader = ActiveSnapshotSet() ? GetActiveSnapshot()->curcid : InvalidCommandId;
  const auto unseen = std::ranges::lower_bound(marks_, reader, {}, &Mark::command);
  const bool sees_all = unseen == marks_.end();
  if (sees_all) end_turn();
  const records::FileContent& content = sees_all ? state_.content : unseen->state.content;
  if (content.draft == nullptr) return std::nullopt;
  return content.draft->object(content.size).stamp;
}

void FileChange::hand_to_parent(SubTransactionId child, SubTransactionId parent) noexcept {
  for (size_t i = marks_.size(); i-- > 0 && marks_[i].subtransaction >= child;)
    marks_[i].subtransaction = parent;
}

void FileChange::roll_back(SubTransactionId subtransaction) noexcept {
  if (writer_ != nullptr && writer_->subtransaction >= subtransaction) writer_ = nullptr;
  const size_t count = marks_.size();
  for (; !marks_.empty() && marks_.back().subtransaction >= subtransaction; marks_.pop_back())
    state_ = std::move(marks_.back().state);
  if (marks_.size() < count && state_.content.draft != nullptr)
    state_.content.draft->cut_to(state_.content.size);
}

}  // namespace cobol_fdw::pg
