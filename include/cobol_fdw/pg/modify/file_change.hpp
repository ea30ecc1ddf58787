#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/records/appender.hpp"

namespace cobol_fdw::pg {

// What the current transaction has done to one file. The file is replaced when that commits. All of
// this is called from C++.
class FileChange {
 public:
  // A statement that adds to a file. It may hold rows back for as long as it has the turn.
  class Writer {
   public:
    virtual ~Writer() = default;

    // Writes all that it holds, and leaves the content a whole file.
    virtual void end_turn() = 0;

    CommandId command = InvalidCommandId;
    SubTransactionId subtransaction = GetCurrentSubTransactionId();
  };

  // What rules that say WHEN LAST ask of the file's last record.
  enum class Ending { Any, MustEndFile, MustBeFollowed };

  struct State {
    records::FileContent content;
    Ending ending = Ending::Any;
  };

  // Waits until no other transaction is changing the file, in any database.
  static std::shared_ptr<FileChange> of(const InputOptions& input);

  explicit FileChange(storage::DestinationFile destination);
  FileChange(const FileChange&) = delete;
  FileChange& operator=(const FileChange&) = delete;
  ~FileChange() { ReleaseExternalFD(); }

  const storage::DestinationFile& destination() const { return destination_; }
  bool exists() const { return state_.content.draft != nullptr || destination_.original(); }

  // Only the writer that has the turn may change the state, so rows reach the file in their order.
  bool has_turn(const Writer& writer) const { return writer_ == &writer; }
  State& take_turn(Writer& writer);
  void end_turn();
  void forget(const Writer& writer) noexcept;

  // Keeps only the states that savepoints need, since no snapshot sees past a TRUNCATE.
  void forget_history();

 private:
  friend class Transaction;

  // The state from before a command first wrote in a subtransaction.
  struct Mark {
    CommandId command;
    SubTransactionId subtransaction;
    State state;
  };

  std::optional<storage::Stamp> visible_stamp();
  void hand_to_parent(SubTransactionId child, SubTransactionId parent) noexcept;
  void roll_back(SubTransactionId subtransaction) noexcept;

  storage::DestinationFile destination_;
  SubTransactionId locked_in_ = GetCurrentSubTransactionId();
  State state_;
  std::vector<Mark> marks_;
  Writer* writer_ = nullptr;
  bool is_ending_turn_ = false;
};

}  // namespace cobol_fdw::pg
