// Handing work to another thread costs more than a small operator does, and the caller's core would
// only wait. So an idle queue runs work on the calling thread. Its own thread starts when something
// has to block: a host function, a collective, or a wait for a signal that is not yet raised. It
// also takes the large launches of a caller that has work of its own to get on with.
#include "device/cpu/queue.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "base/settings.h"
#include "device/cpu/pool.h"
#include "device/cpu/run.h"
#include "device/failure.h"
#include "device/latch.h"

enum {
  // Waking the thread costs about as much as a pass over this many elements.
  MIN_OVERLAPPED_ELEMENTS = 128 << 10,
  // A caller that waits after every few launches would pay for that, and gain nothing.
  MIN_BURST = 4,
  ITEM_BYTES = 4096,  // about what a queued launch holds
  BACKLOG_BYTES = 16 << 20,
  PATIENCE_NANOSECONDS_PER_BYTE = 12,
  LONGEST_WAIT_NANOSECONDS = 2000000000,
};

struct fh_signal {
  fh_latch latch;
  int64_t time;
};

struct fh_queue {
  pthread_mutex_t lock;
  pthread_cond_t has_work, has_progressed;
  fh_work *first, **end;
  _Atomic uint64_t queued, finished;  // items handed to the thread; equal when the queue is idle
  int64_t backlog, most_backlog;      // bytes that those items hold
  pthread_t thread;
  bool has_thread, closing;
  fh_arena arena;
  _Atomic int burst;  // launches since the last wait or record, up to MIN_BURST

  atomic_bool has_fault;
  uint64_t fault_sequence;
  fh_fault_report fault;
};

static void keep_fault(fh_queue *queue, uint64_t sequence, const fh_fault_report *fault) {
  pthread_mutex_lock(&queue->lock);
  if (!queue->has_fault) {
    queue->fault = *fault;
    queue->fault_sequence = sequence;
    queue->has_fault = true;
  }
  pthread_mutex_unlock(&queue->lock);
}

bool fh_cpu_take_fault(fh_queue *queue, uint64_t up_to, fh_fault_report *report) {
  if (!queue->has_fault) return false;
  pthread_mutex_lock(&queue->lock);
  bool taken = queue->has_fault && queue->fault_sequence <= up_to;
  if (taken) {
    *report = queue->fault;
    queue->has_fault = false;
  }
  pthread_mutex_unlock(&queue->lock);
  return taken;
}

static bool launch(fh_queue *queue, const fh_work *work, fh_fault_report *report) {
  const fh_plan *plan = work->launch.plan;
  report->code = fh_cpu_run_plan(plan, work->memory, &queue->arena, &report->fault);
  if (report->code == ACL_SUCCESS && report->fault.kind == FH_FAULT_NONE) return true;
  report->operator_name = plan->name;
  if (report->code == ACL_SUCCESS) {
    report->code = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
    report->text = fh_fault_text(plan, &report->fault);
  } else {
    snprintf(report->text.text, sizeof report->text.text, "%s", fh_error_text());
  }
  return false;
}

// False if the work failed.
static bool perform(fh_queue *queue, const fh_work *work, fh_fault_report *fault) {
  switch (work->kind) {
    case FH_WORK_LAUNCH:
      return launch(queue, work, fault);
    case FH_WORK_COPY:
    case FH_WORK_FILL:
      fh_cpu_transfer(0, work);
      break;
    case FH_WORK_RECORD:
      work->signal->time = fh_now();
      fh_latch_raise(&work->signal->latch);
      break;
    case FH_WORK_WAIT:
      fh_latch_wait(&work->signal->latch, FH_FOREVER);
      break;
    case FH_WORK_HOST:
      fh_call_host_function(work->host.function, work->host.argument);
      break;
  }
  return true;
}

// Bad data is always reported by a later wait, as on a real device. Any other failure is returned
// instead, if the program's call is still there to take it.
static aclError execute(fh_queue *queue, const fh_work *work, bool caller_waits) {
  if (work->witness) work->witness->starting(work);
  fh_fault_report fault;
  bool clean = (work->skipped_after_fault && queue->has_fault) || perform(queue, work, &fault);
  if (work->witness) work->witness->finished(work, clean ? NULL : &fault);
  if (clean) return ACL_SUCCESS;
  if (caller_waits && fault.code != ACL_ERROR_RT_VECTOR_CORE_EXCEPTION) return fault.code;
  keep_fault(queue, work->sequence, &fault);
  return ACL_SUCCESS;
}

static int64_t bytes_held(const fh_work *work) {
  return ITEM_BYTES + (int64_t)fh_work_staged_bytes(work);
}

static void *serve(void *argument) {
  fh_queue *queue = argument;
  pthread_mutex_lock(&queue->lock);
  while (queue->first || !queue->closing) {
    fh_work *work = queue->first;
    if (!work) {
      pthread_cond_wait(&queue->has_work, &queue->lock);
      continue;
    }
    if (!(queue->first = work->next)) queue->end = &queue->first;
    pthread_mutex_unlock(&queue->lock);
    execute(queue, work, false);
    const int64_t bytes = bytes_held(work);
    fh_work_drop(work);
    pthread_mutex_lock(&queue->lock);
    if ((queue->backlog -= bytes) == 0) queue->most_backlog = BACKLOG_BYTES;
    queue->finished++;
    pthread_cond_broadcast(&queue->has_progressed);
  }
  pthread_mutex_unlock(&queue->lock);
  return NULL;
}

// A queue that stands still may be waiting for this very thread, to serve a callback or to let a
// host function go. So the wait ends then, and both the limit and the next wait grow by a quarter.
static void wait_for_room(fh_queue *queue) {
  while (queue->backlog >= queue->most_backlog && !fh_in_host_function()) {
    const uint64_t finished = queue->finished;
    const int64_t deadline = fh_now() + fh_min(queue->most_backlog * PATIENCE_NANOSECONDS_PER_BYTE,
                                               LONGEST_WAIT_NANOSECONDS);
    while (queue->finished == finished &&
           fh_wait_until(&queue->has_progressed, &queue->lock, deadline))
      continue;
    if (queue->finished == finished) queue->most_backlog = queue->backlog / 4 * 5;
  }
}

static aclError enqueue(fh_queue *queue, const fh_work *work) {
  if (!queue->has_thread) {
    int error =
        fh_allocation_denied() ? EAGAIN : pthread_create(&queue->thread, NULL, serve, queue);
    if (error != 0) {
      return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "cannot start the stream's thread: %s",
                       strerror(error));
    }
    pthread_setname_np(queue->thread, "foothill-stream");
    queue->has_thread = true;
  }
  fh_work *kept = fh_work_keep(work);
  if (!kept) return fh_out_of_host_memory();
  pthread_mutex_lock(&queue->lock);
  wait_for_room(queue);
  queue->backlog += bytes_held(kept);
  *queue->end = kept;
  queue->end = &kept->next;
  queue->queued++;
  pthread_cond_signal(&queue->has_work);
  pthread_mutex_unlock(&queue->lock);
  return ACL_SUCCESS;
}

static bool would_block(const fh_work *work) {
  return work->kind == FH_WORK_HOST || fh_group_of(work) ||
         (work->kind == FH_WORK_WAIT && !fh_latch_wait(&work->signal->latch, FH_POLL));
}

static bool is_worth_overlapping(fh_queue *queue, const fh_work *work) {
  if (work->kind == FH_WORK_RECORD) queue->burst = 0;
  if (work->kind != FH_WORK_LAUNCH || fh_thread_count() == 1) return false;
  if (queue->burst < MIN_BURST) {
    queue->burst++;
    return false;
  }
  const fh_plan *plan = work->launch.plan;
  int64_t elements = 0;
  for (int i = 0; i < plan->slot_count && elements < MIN_OVERLAPPED_ELEMENTS; i++) {
    elements += fh_view_count(&plan->slots[i].view);
  }
  return elements >= MIN_OVERLAPPED_ELEMENTS;
}

aclError fh_cpu_submit(fh_queue *queue, const fh_work *work) {
  const int queues = fh_current_settings()->queues;
  if (queue->finished != queue->queued || would_block(work) || queues == FH_QUEUE_EVERYTHING ||
      (queues == FH_QUEUE_LARGE_LAUNCHES && is_worth_overlapping(queue, work))) {
    return enqueue(queue, work);
  }
  return execute(queue, work, true);
}

aclError fh_cpu_wait_queue(fh_queue *queue, int64_t deadline) {
  if (deadline != FH_POLL) atomic_store_explicit(&queue->burst, 0, memory_order_relaxed);
  uint64_t target = queue->queued;
  if (queue->finished >= target) return ACL_SUCCESS;
  pthread_mutex_lock(&queue->lock);
  while (queue->finished < target && fh_wait_until(&queue->has_progressed, &queue->lock, deadline))
    continue;
  pthread_mutex_unlock(&queue->lock);
  return queue->finished >= target ? ACL_SUCCESS : ACL_ERROR_RT_WAIT_TIMEOUT;
}

aclError fh_cpu_create_queue(int device, fh_queue **queue) {
  (void)device;
  if (!(*queue = fh_malloc(sizeof **queue))) return fh_out_of_host_memory();
  **queue = (fh_queue){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_work = PTHREAD_COND_INITIALIZER,
                       .has_progressed = PTHREAD_COND_INITIALIZER,
                       .end = &(*queue)->first,
                       .most_backlog = BACKLOG_BYTES};
  return ACL_SUCCESS;
}

void fh_cpu_destroy_queue(fh_queue *queue) {
  if (queue->has_thread) {
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
  }
  free(queue->arena.block);
  free(queue);
}

aclError fh_cpu_create_signal(int device, fh_signal **signal) {
  (void)device;
  if (!(*signal = fh_malloc(sizeof **signal))) return fh_out_of_host_memory();
  **signal = (fh_signal){.latch = FH_LATCH_INITIALIZER};
  return ACL_SUCCESS;
}

void fh_cpu_destroy_signal(fh_signal *signal) { free(signal); }

aclError fh_cpu_wait_signal(fh_signal *signal, int64_t deadline) {
  return fh_latch_wait(&signal->latch, deadline) ? ACL_SUCCESS : ACL_ERROR_RT_WAIT_TIMEOUT;
}

aclError fh_cpu_elapsed(fh_signal *start, fh_signal *end, float *milliseconds) {
  *milliseconds = (float)((double)(end->time - start->time) * 1e-6);
  return ACL_SUCCESS;
}
