#pragma once

#include <exception>
#include <string>
#include <utility>

namespace cobol_fdw {

// What went wrong. Each kind has an SQLSTATE, which pg/ assigns.
enum class ErrorKind {
  Copybook,          // the copybook cannot be understood
  Framing,           // the file cannot be cut into records, or has changed under the scan
  InvalidValue,      // bytes that are no value of their field
  OutOfRange,        // a number that its column cannot hold
  TextTooLong,       // text that its column cannot hold
  Untranslatable,    // a byte or character without a mapping
  InvalidDate,       // an impossible date or time
  NullNotAllowed,    // NULL in a NOT NULL column
  OptionName,        // an unknown option
  OptionValue,       // an option's value is wrong, or does not suit the copybook
  UndefinedField,    // a column or option names nothing in the copybook
  TypeMismatch,      // a column's type cannot take its field
  PermissionDenied,  // by our rules or by the operating system
  FileNotFound,
  NotARegularFile,
  Io,  // any other failing system call
  DiskFull,
  ProgramFailed,
  Connection,    // a remote server cannot be reached, or has failed
  LoginRefused,  // by a remote server
  NotSupported,  // what the wrapper never does, such as UPDATE
  NotReady,      // what an object does not allow as it is set up now
  LimitExceeded,
};

// The exception for all bad input. Its texts follow PostgreSQL's message style guide: the message
// is a lower-case line without a full stop, and the detail and hint are whole sentences.
class Error : public std::exception {
 public:
  Error(ErrorKind error_kind, std::string text) : kind(error_kind), message(std::move(text)) {}

  Error&& with_detail(std::string text) && { return set(detail, std::move(text)); }
  Error&& with_evidence(std::string text) && { return set(evidence, std::move(text)); }
  Error&& with_hint(std::string text) && { return set(hint, std::move(text)); }

  const char* what() const noexcept override { return message.c_str(); }

  ErrorKind kind;
  std::string message;
  std::string detail;
  // More detail, which quotes a data file. No other part may, since only this one is withheld
  // from roles that cannot read the data.
  std::string evidence;
  std::string hint;
  std::string context;

 private:
  Error&& set(std::string& part, std::string text) {
    part = std::move(text);
    return std::move(*this);
  }
};

}  // namespace cobol_fdw
