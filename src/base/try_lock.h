// A lock for caches, which their users can do without. So it never blocks, and needs no care across
// a fork: a child that inherits it held merely goes without the cache.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_bool fh_try_lock;

static inline bool fh_try_to_lock(fh_try_lock *lock) {
  for (int tries = 0; tries < 1000; tries++) {
    if (!atomic_load_explicit(lock, memory_order_relaxed) &&
        !atomic_exchange_explicit(lock, true, memory_order_acquire)) {
      return true;
    }
  }
  return false;
}

static inline void fh_unlock(fh_try_lock *lock) {
  atomic_store_explicit(lock, false, memory_order_release);
}
