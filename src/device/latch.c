#include "device/latch.h"

#include <time.h>

#include "device/device.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static int64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int64_t fh_now(void) { return read_clock(CLOCK_MONOTONIC); }

bool fh_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
  if (deadline == FH_POLL) return false;
  if (deadline == FH_FOREVER) return pthread_cond_wait(condition, lock) == 0;
  // glibc waits by the monotonic clock only from 2.30, so the calendar times the wait and the
  // monotonic clock judges it. Callers take an early return for a spurious wake-up.
  const int64_t left = deadline - fh_now(), then = read_clock(CLOCK_REALTIME) + left;
  if (left <= 0) return false;
  const struct timespec until = {then / NANOSECONDS_PER_SECOND, then % NANOSECONDS_PER_SECOND};
  pthread_cond_timedwait(condition, lock, &until);
  return true;
}

void fh_latch_raise(fh_latch *latch) {
  pthread_mutex_lock(&latch->lock);
  latch->raised = true;
  pthread_cond_broadcast(&latch->changed);
  pthread_mutex_unlock(&latch->lock);
}

bool fh_latch_wait(fh_latch *latch, int64_t deadline) {
  pthread_mutex_lock(&latch->lock);
  while (!latch->raised && fh_wait_until(&latch->changed, &latch->lock, deadline)) continue;
  bool raised = latch->raised;
  pthread_mutex_unlock(&latch->lock);
  return raised;
}
