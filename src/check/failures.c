#include "check/failures.h"

#include <stdlib.h>
#include <string.h>

#include "check/report.h"
#include "check/symbols.h"

typedef struct failure {
  struct failure *next;
  bool is_open;
  fh_status code;
  const fh_stack *stack;
  char call[sizeof(fh_report){0}.call], message[FH_ERROR_TEXT_BYTES / 2];
} failure;

// One for each thread that has had one; it outlives the thread.
static failure *failures;
static _Thread_local failure *own;

// Not what a correct program meets: a poll that is not ready, a lack of memory, a probe for a
// device.
static bool is_mistake(fh_status code) {
  enum { FIRST_MISUSE = 100000, END_OF_MISUSES = 200000 };
  if (code == ACL_ERROR_RT_WAIT_TIMEOUT || code == ACL_ERROR_RT_TASK_TIMEOUT ||
      code == ACL_ERROR_RT_CONTEXT_NULL || code == ACL_ERROR_RT_THREAD_SUBSCRIBE) {
    return false;
  }
  return (code >= FIRST_MISUSE && code < END_OF_MISUSES) ||
         code == ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
}

static void report(failure *ignored) {
  if (!ignored || !ignored->is_open) return;
  ignored->is_open = false;
  if (fh_has_error(ignored->stack)) return;  // which says more
  fh_report_finding(&(fh_finding){FH_FAILED_CALL, FH_ERROR, ignored->call, .stack = ignored->stack,
                                  .fix = "correct the call; where a failure is expected, ask "
                                         "aclGetRecentErrMsg for its cause"},
                    "failed with %d, and did nothing: %s", ignored->code, ignored->message);
}

// Phase 2 must fail if its phase 1 has.
static bool follows_from(const failure *earlier, const char *call, const char *message) {
  return earlier->is_open && strcmp(earlier->call, call) == 0 &&
         strstr(message, "executor") == message;
}

static void failed(fh_status code, const char *call, const char *message) {
  if (!is_mistake(code) || !call || fh_check_is_locked_by_me()) return;
  fh_check_lock();
  const fh_stack *stack = fh_stack_here();
  if (!own) {
    own = fh_check_need(calloc(1, sizeof *own));
    own->next = failures;
    failures = own;
  }
  if (!stack->is_clients && !follows_from(own, call, message)) {
    if (own->stack != stack) report(own);
    *own = (failure){own->next, true, code, stack};
    fh_copy_printable(own->call, sizeof own->call, call);
    fh_copy_printable(own->message, sizeof own->message, message);
  }
  fh_check_unlock();
}

static void explained(void) {
  if (!own) return;
  fh_check_lock();
  own->is_open = false;
  fh_check_unlock();
}

const fh_failure_observer fh_check_failure_observer = {failed, explained};

void fh_report_own_failure(void) { report(own); }

void fh_report_all_failures(void) {
  for (failure *each = failures; each; each = each->next) report(each);
}

void fh_forget_failures(void) {
  for (failure *each = failures; each; each = each->next) each->is_open = false;
}
