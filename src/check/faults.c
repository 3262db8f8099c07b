// A fault in the checker's pages comes from the program's own instruction, at a point where the
// thread holds neither the checker's lock nor malloc's, so both may be taken.
#include "check/faults.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "check/guard.h"
#include "check/host_access.h"
#include "check/report.h"

enum { MAX_RETRIES = 10000 };

// An innocent access to a guarded page is single-stepped, and the page is then closed again. That
// costs microseconds, so past this many a process leaves such a page open until it next waits.
static int64_t steps_left = 100000;
static _Thread_local bool is_stepping;

static struct sigaction programs_fault_action, programs_trap_action;

#ifdef __x86_64__
enum { TRAP_FLAG = 1 << 8, FAULT_WAS_STORE = 1 << 1 };

static bool may_be_store(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_STORE;
}

static void set_stepping(ucontext_t *context, bool on) {
  greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
  is_stepping = on && !sigismember(&context->uc_sigmask, SIGTRAP);
  *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}
#else
static bool may_be_store(const ucontext_t *context) { return context != NULL; }
static void set_stepping(ucontext_t *context, bool on) { (void)context, (void)on; }
#endif

// Hands on a signal that is not the checker's. The program's handler may hand it back.
static void pass_on(const struct sigaction *action, int number, siginfo_t *info, void *context) {
  static _Thread_local uintptr_t passing_frame;
  const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN || frame < passing_frame) {
    signal(number, SIG_DFL);
    raise(number);
    return;
  }
  passing_frame = frame;
  if (action->sa_flags & SA_RESETHAND) signal(number, SIG_DFL);
  if (action->sa_flags & SA_SIGINFO) {
    action->sa_sigaction(number, info, context);
  } else {
    action->sa_handler(number);
  }
  passing_frame = 0;
}

static bool handle_fault(char *address, ucontext_t *context) {
  fh_allocation *allocation = fh_allocation_at(address);
  if (!allocation || allocation->kind == FH_RANGE_REGISTERED) return false;
  if (allocation->kind != FH_RANGE_PINNED || allocation->freed || address < allocation->address) {
    return fh_host_touched(allocation, address, fh_stack_of_fault());
  }
  // Another thread may have opened the page just now; a fault that keeps coming is the program's.
  static _Thread_local int retries;
  const fh_touch_verdict verdict = fh_guard_fault(allocation, address, may_be_store(context));
  if (verdict == FH_TOUCH_INNOCENT && steps_left-- > 0) set_stepping(context, true);
  retries = verdict == FH_TOUCH_UNGUARDED ? retries + 1 : 0;
  return retries < MAX_RETRIES;
}

static void on_fault(int number, siginfo_t *info, void *context) {
  bool is_handled = false;
  if (info->si_code == SEGV_ACCERR && !fh_check_is_locked_by_me()) {
    const int programs_errno = errno;
    fh_check_lock();
    is_handled = handle_fault(info->si_addr, context);
    fh_check_unlock();
    errno = programs_errno;
  }
  if (!is_handled) pass_on(&programs_fault_action, number, info, context);
}

static void on_trap(int number, siginfo_t *info, void *context) {
  if (!is_stepping) {
    pass_on(&programs_trap_action, number, info, context);
    return;
  }
  set_stepping(context, false);
  fh_check_lock();
  fh_guards_refresh();
  fh_check_unlock();
}

static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *),
                         struct sigaction *programs) {
  const struct sigaction own = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NODEFER};
  struct sigaction replaced;
  if (sigaction(number, &own, &replaced) == 0 && replaced.sa_sigaction != handler) {
    *programs = replaced;
  }
}

void fh_catch_faults(void) {
  catch_signal(SIGSEGV, on_fault, &programs_fault_action);
  catch_signal(SIGTRAP, on_trap, &programs_trap_action);
}

void fh_allow_faults(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGSEGV);
  sigaddset(&signals, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}
