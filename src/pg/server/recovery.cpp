#include "cobol_fdw/pg/server/recovery.hpp"

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {
namespace {

// Server-style, as is the next.
void begin(Rollback rollback) {
  if (rollback == Rollback::Subtransaction) return BeginInternalSubTransaction(nullptr);
  CurrentResourceOwner = ResourceOwnerCreate(CurrentResourceOwner, "cobol_fdw");
}

void end(Rollback rollback, ResourceOwner owner, bool has_succeeded) {
  if (rollback == Rollback::Subtransaction) {
    return has_succeeded ? ReleaseCurrentSubTransaction()
                         : RollbackAndReleaseCurrentSubTransaction();
  }
  for (const ResourceReleasePhase phase :
       {RESOURCE_RELEASE_BEFORE_LOCKS, RESOURCE_RELEASE_LOCKS, RESOURCE_RELEASE_AFTER_LOCKS}) {
    ResourceOwnerRelease(owner, phase, has_succeeded, false);
  }
  CurrentResourceOwner = ResourceOwnerGetParent(owner);
  ResourceOwnerDelete(owner);
}

// The error that stopped server-style code, if one did.
template <typename Function>
ErrorData* run_and_release(Rollback rollback, Function function) {
  MemoryContext memory = CurrentMemoryContext;
  ResourceOwner outer = CurrentResourceOwner;
  call_server([&] { begin(rollback); });
  ResourceOwner inner = CurrentResourceOwner;
  MemoryContextSwitchTo(memory);

  ErrorData* error = nullptr;
  try {
    call_server(function);
  } catch (const ServerError& failure) {
    error = failure.data;
  }
  call_server([&] { end(rollback, inner, error == nullptr); });
  MemoryContextSwitchTo(memory);
  CurrentResourceOwner = outer;
  return error;
}

}  // namespace

void attempt_each(size_t count, Rollback rollback, const std::function<void(size_t)>& attempt,
                  const std::function<void(size_t, ErrorData*)>& failed) {
  for (size_t row = 0; row < count; ++row) {
    ErrorData* error = run_and_release(rollback, [&] {
      for (; row < count; ++row) {
        CHECK_FOR_INTERRUPTS();
        attempt(row);
      }
    });
    if (error == nullptr) return;
    if (is_about_the_session(*error)) throw ServerError{error};
    failed(row, error);
  }
}

bool is_about_the_session(const ErrorData& error) {
  const int category = ERRCODE_TO_CATEGORY(error.sqlerrcode);
  return category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
         category == ERRCODE_INSUFFICIENT_RESOURCES;
}

}  // namespace cobol_fdw::pg
