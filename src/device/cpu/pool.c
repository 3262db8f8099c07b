// One loop at a time has the workers. It waits only for those that joined it, so a sleeping or
// descheduled worker delays nothing. A second stream's loop runs on its own thread meanwhile, and
// takes the workers over as soon as they are free.
#include "device/cpu/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "base/host.h"
#include "base/settings.h"
#include "device/cpu/fp_mode.h"
#include "device/cpu/scratch.h"

enum {
  CACHE_LINE = 64,
  // Waking a thread costs tens of microseconds, so it stays up between the calls of a burst.
  SPIN_NANOSECONDS = 200000,
  SPINS_BETWEEN_YIELDS = 256,
  // The gate counts the workers inside a loop, under these bits; the rest numbers the loops.
  GATE_WORKERS = 0x1FF,
  GATE_OPEN = 0x200,
  GATE_NEXT_LOOP = 0x400,
};
_Static_assert(FH_MAX_THREADS - 1 <= GATE_WORKERS, "every worker must fit in the gate");

// One thread's part of a loop, in grains.
typedef struct {
  _Alignas(CACHE_LINE) _Atomic int64_t next;
  int64_t end;
} share;

static struct {
  // All that a worker needs to start arrives in the cache line that it spins on.
  _Alignas(CACHE_LINE) _Atomic uint32_t gate;
  _Atomic bool stopping;
  int share_count;
  fh_task *task;
  void *context;
  int64_t first, count, grain;

  _Alignas(CACHE_LINE) _Atomic int sleeping_workers;
  _Atomic bool owner_sleeps;

  _Alignas(CACHE_LINE) _Atomic bool owned;
  int worker_count;
  pthread_t workers[FH_MAX_THREADS];
  share shares[FH_MAX_THREADS];
} pool;

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static int64_t now_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// False if the gate still held `seen` when the time for spinning ran out.
static bool spin_while_gate_is(uint32_t seen) {
  for (int64_t deadline = 0;; sched_yield()) {
    for (int i = 0; i < SPINS_BETWEEN_YIELDS; i++, relax()) {
      if (atomic_load_explicit(&pool.gate, memory_order_relaxed) != seen) return true;
    }
    const int64_t now = now_nanoseconds();
    if (deadline == 0) deadline = now + SPIN_NANOSECONDS;
    if (now > deadline) return false;
  }
}

static void sleep_while_gate_is(uint32_t seen) {
  syscall(SYS_futex, &pool.gate, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
}

static void wake_sleepers(void) {
  syscall(SYS_futex, &pool.gate, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

// Takes half of what is left each time: few claims, yet a fine finish.
static void drain_share(share *from, void *scratch) {
  int64_t next = atomic_load_explicit(&from->next, memory_order_relaxed);
  while (next < from->end) {
    const int64_t end = next + fh_ceil_div(from->end - next, 2);
    if (!atomic_compare_exchange_weak(&from->next, &next, end)) continue;
    pool.task(pool.context, pool.first + next * pool.grain,
              fh_min(pool.first + end * pool.grain, pool.count), scratch);
    next = end;
  }
}

static void drain_loop(int thread, void *scratch) {
  for (int i = 0; i < pool.share_count; i++) {
    drain_share(&pool.shares[(thread + i) % pool.share_count], scratch);
  }
}

static void *work(void *argument) {
  const int thread = (int)(intptr_t)argument;
  void *scratch = fh_thread_scratch();
  fh_set_fp_mode(FH_DEFAULT_FP_MODE);
  uint32_t last_loop = UINT32_MAX;
  while (scratch) {
    uint32_t gate = pool.gate;
    if (pool.stopping) break;
    if (!(gate & GATE_OPEN) || gate / GATE_NEXT_LOOP == last_loop) {
      if (spin_while_gate_is(gate)) continue;
      pool.sleeping_workers++;
      sleep_while_gate_is(gate);
      pool.sleeping_workers--;
    } else if (atomic_compare_exchange_weak(&pool.gate, &gate, gate + 1)) {
      last_loop = gate / GATE_NEXT_LOOP;
      drain_loop(thread, scratch);
      if ((--pool.gate & GATE_WORKERS) == 0 && pool.owner_sleeps) wake_sleepers();
    }
  }
  return NULL;
}

// The child of a fork has none of the workers.
static void forget_workers(void) {
  pool.gate = 0;
  pool.sleeping_workers = 0;
  pool.owner_sleeps = pool.stopping = pool.owned = false;
  pool.worker_count = 0;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, forget_workers);
}

// A worker that cannot be started is no error: the others take its share.
static void start_workers(int wanted) {
  // The program's signals are not for these threads; faults must still reach their handlers.
  sigset_t blocked, original;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &original);
  while (pool.worker_count < wanted && !fh_allocation_denied()) {
    pthread_t *worker = &pool.workers[pool.worker_count];
    if (pthread_create(worker, NULL, work, (void *)(intptr_t)(pool.worker_count + 1)) != 0) break;
    pthread_setname_np(*worker, "foothill-pool");
    pool.worker_count++;
  }
  pthread_sigmask(SIG_SETMASK, &original, NULL);
}

static bool try_to_own_pool(void) { return !atomic_exchange(&pool.owned, true); }

static void disown_pool(void) { atomic_store_explicit(&pool.owned, false, memory_order_release); }

void fh_pool_stop(void) {
  while (!try_to_own_pool()) sched_yield();
  pool.stopping = true;
  pool.gate += GATE_NEXT_LOOP;
  wake_sleepers();
  while (pool.worker_count > 0) pthread_join(pool.workers[--pool.worker_count], NULL);
  pool.stopping = false;
  disown_pool();
}

static void close_gate_and_wait(void) {
  pool.gate -= GATE_OPEN;
  for (uint32_t gate = pool.gate; gate & GATE_WORKERS; gate = pool.gate) {
    if (spin_while_gate_is(gate)) continue;
    pool.owner_sleeps = true;
    sleep_while_gate_is(gate);
    pool.owner_sleeps = false;
  }
}

static void run_shared(int threads, int64_t first, int64_t count, int64_t grain, fh_task *task,
                       void *context, void *scratch) {
  if (pool.worker_count < threads - 1) start_workers(threads - 1);
  const int64_t grains = fh_ceil_div(count - first, grain);
  const int share_count = (int)fh_min(threads, grains);
  for (int i = 0; i < share_count; i++) {
    atomic_store_explicit(&pool.shares[i].next, grains * i / share_count, memory_order_relaxed);
    pool.shares[i].end = grains * (i + 1) / share_count;
  }
  pool.share_count = share_count;
  pool.task = task;
  pool.context = context;
  pool.first = first;
  pool.count = count;
  pool.grain = grain;

  pool.gate += GATE_NEXT_LOOP | GATE_OPEN;
  if (pool.sleeping_workers > 0) wake_sleepers();
  drain_loop(0, scratch);
  close_gate_and_wait();
}

void fh_parallel_for(int64_t count, int64_t grain, fh_task *task, void *context) {
  void *scratch = fh_thread_scratch();
  const int threads = fh_thread_count();
  int64_t done = 0;
  while (threads > 1 && count - done > grain) {
    if (try_to_own_pool()) {
      run_shared(threads, done, count, grain, task, context, scratch);
      disown_pool();
      return;
    }
    const int64_t batch = fh_ceil_div(count - done, grain * 4 * threads) * grain;
    task(context, done, done + batch, scratch);
    done += batch;
  }
  if (done < count) task(context, done, count, scratch);
}

int fh_thread_count(void) {
  static _Atomic int cores;
  const int chosen = fh_current_settings()->threads;
  if (chosen != FH_UNSET) return chosen;
  if (cores == 0)
    cores = (int)fh_min(fh_max(fh_usable_cores() / fh_local_ranks(), 1), FH_MAX_THREADS);
  return cores;
}
