#include "cobol_fdw/pg/server/guard.hpp"

#include <exception>
#include <new>
#include <optional>

#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

struct SqlState {
  int code;
  std::string_view name;
};

SqlState state_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Copybook:
      return {ERRCODE_INVALID_TEXT_REPRESENTATION, "invalid_text_representation"};
    case ErrorKind::Framing:
      return {ERRCODE_BAD_COPY_FILE_FORMAT, "bad_copy_file_format"};
    case ErrorKind::InvalidValue:
      return {ERRCODE_INVALID_BINARY_REPRESENTATION, "invalid_binary_representation"};
    case ErrorKind::OutOfRange:
      return {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "numeric_value_out_of_range"};
    case ErrorKind::TextTooLong:
      return {ERRCODE_STRING_DATA_RIGHT_TRUNCATION, "string_data_right_truncation"};
    case ErrorKind::Untranslatable:
      return {ERRCODE_UNTRANSLATABLE_CHARACTER, "untranslatable_character"};
    case ErrorKind::InvalidDate:
      return {ERRCODE_INVALID_DATETIME_FORMAT, "invalid_datetime_format"};
    case ErrorKind::NullNotAllowed:
      return {ERRCODE_NOT_NULL_VIOLATION, "not_null_violation"};
    case ErrorKind::OptionName:
      return {ERRCODE_FDW_INVALID_OPTION_NAME, "fdw_invalid_option_name"};
    case ErrorKind::OptionValue:
      return {ERRCODE_INVALID_PARAMETER_VALUE, "invalid_parameter_value"};
    case ErrorKind::UndefinedField:
      return {ERRCODE_UNDEFINED_COLUMN, "undefined_column"};
    case ErrorKind::TypeMismatch:
      return {ERRCODE_DATATYPE_MISMATCH, "datatype_mismatch"};
    case ErrorKind::PermissionDenied:
      return {ERRCODE_INSUFFICIENT_PRIVILEGE, "insufficient_privilege"};
    case ErrorKind::FileNotFound:
      return {ERRCODE_UNDEFINED_FILE, "undefined_file"};
    case ErrorKind::NotARegularFile:
      return {ERRCODE_WRONG_OBJECT_TYPE, "wrong_object_type"};
    case ErrorKind::Io:
      return {ERRCODE_IO_ERROR, "io_error"};
    case ErrorKind::DiskFull:
      return {ERRCODE_DISK_FULL, "disk_full"};
    case ErrorKind::Connection:
      return {ERRCODE_CONNECTION_FAILURE, "connection_failure"};
    case ErrorKind::LoginRefused:
      return {ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION, "invalid_authorization_specification"};
    case ErrorKind::NotSupported:
      return {ERRCODE_FEATURE_NOT_SUPPORTED, "feature_not_supported"};
    case ErrorKind::NotReady:
      return {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "object_not_in_prerequisite_state"};
    case ErrorKind::ProgramFailed:
      return {ERRCODE_EXTERNAL_ROUTINE_EXCEPTION, "external_routine_exception"};
    case ErrorKind::LimitExceeded:
      break;
  }
  return {ERRCODE_PROGRAM_LIMIT_EXCEEDED, "program_limit_exceeded"};
}

// An exception must outlive its handler to be reported, and no frame that is jumped over may own
// it.
struct SavedException {
  enum class Kind { Ours, Server, OutOfMemory, Unexpected };

  Kind kind = Kind::Unexpected;
  Error error{ErrorKind::Io, ""};
  ErrorData* server_error = nullptr;
  char what[256] = {};
};
SavedException saved;

[[noreturn]] void raise_error(const Error& error) {
  const char* message = message_text(error.message);
  const char* detail = message_text(error.detail);
  const char* evidence = message_text(error.evidence);
  const char* hint = message_text(error.hint);
  const char* context = message_text(error.context);
  ereport(ERROR, errcode(state_of(error.kind).code), errmsg_internal("%s", message),
          *detail || *evidence
              ? errdetail_internal("%s%s%s", detail, *detail && *evidence ? " " : "", evidence)
              : 0,
          *hint ? errhint("%s", hint) : 0, *context ? (errcontext("%s", context)) : 0);
  pg_unreachable();
}

// Apart from its caller, so that no variable of that lives across the long jump.
ErrorData* try_server_code(void (*function)(void*), void* argument,
                           std::exception_ptr& thrown) noexcept {
  MemoryContext caller_memory = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  PG_TRY();
  {
    try {
      function(argument);
    } catch (...) {
      thrown = std::current_exception();
    }
  }
  PG_CATCH();
  {
    MemoryContextSwitchTo(caller_memory);
    error = CopyErrorData();
    FlushErrorState();
  }
  PG_END_TRY();
  return error;
}

}  // namespace

void run_catching_server_errors(void (*function)(void*), void* argument) {
  std::exception_ptr thrown;
  if (ErrorData* error = try_server_code(function, argument, thrown)) throw ServerError{error};
  if (thrown) std::rethrow_exception(thrown);
}

void save_current_exception() noexcept {
  using Kind = SavedException::Kind;
  try {
    throw;
  } catch (Error& error) {
    saved.kind = Kind::Ours;
    saved.error = std::move(error);
  } catch (const ServerError& error) {
    saved.kind = Kind::Server;
    saved.server_error = error.data;
  } catch (const std::bad_alloc&) {
    saved.kind = Kind::OutOfMemory;
  } catch (const std::exception& exception) {
    saved.kind = Kind::Unexpected;
    strlcpy(saved.what, exception.what(), sizeof(saved.what));
  } catch (...) {
    saved.kind = Kind::Unexpected;
    saved.what[0] = '\0';
  }
}

void raise_saved_exception() {
  switch (saved.kind) {
    case SavedException::Kind::Ours:
      raise_error(saved.error);
    case SavedException::Kind::Server:
      ReThrowError(saved.server_error);
    case SavedException::Kind::OutOfMemory:
      ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
      break;
    case SavedException::Kind::Unexpected:
      elog(ERROR, "unexpected exception in cobol_fdw: %s", saved.what);
  }
  pg_unreachable();
}

std::string_view condition_name(ErrorKind kind) {
  return state_of(kind).name;
}

void send_notice(std::string_view message, std::string_view detail, std::string_view hint) {
  call_server([&] {
    const char* texts[] = {message_text(message), message_text(detail), message_text(hint)};
    ereport(NOTICE, errmsg_internal("%s", texts[0]),
            detail.empty() ? 0 : errdetail_internal("%s", texts[1]),
            hint.empty() ? 0 : errhint("%s", texts[2]));
  });
}

void throw_if_interrupted() {
  if (INTERRUPTS_PENDING_CONDITION()) call_server([] { CHECK_FOR_INTERRUPTS(); });
}

bool wait_on_latch(int descriptor, int milliseconds) {
  return call_server([&] {
    const int wanted = WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH |
                       (descriptor >= 0 ? WL_SOCKET_READABLE : 0);
    const int events =
        WaitLatchOrSocket(MyLatch, wanted, descriptor, milliseconds, PG_WAIT_EXTENSION);
    if ((events & WL_LATCH_SET) != 0) ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    return (events & WL_SOCKET_READABLE) != 0;
  });
}

}  // namespace cobol_fdw::pg
