#include "runtime/callback.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "device/latch.h"
#include "runtime/submit.h"

// One launched callback. A graph can make it due again before it has run.
typedef struct callback {
  fh_counted counted;
  aclrtCallback function;
  void *argument;
  bool blocks;
  fh_mailbox *mailbox;
  uint64_t posted, started, finished;
  STAILQ_ENTRY(callback) link;  // in the mailbox while started < posted
} callback;

// The callbacks that are due on one thread. A mailbox lasts as long as the process.
struct fh_mailbox {
  uint64_t thread;
  size_t subscriptions;
  STAILQ_HEAD(, callback) due;
  pthread_cond_t changed;
  fh_mailbox *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fh_mailbox *mailboxes;

void fh_mailboxes_lock(void) { pthread_mutex_lock(&lock); }
void fh_mailboxes_unlock(void) { pthread_mutex_unlock(&lock); }

void fh_mailboxes_forget(void) {
  for (fh_mailbox *mailbox = mailboxes; mailbox; mailbox = mailbox->next) {
    mailbox->subscriptions = 0;
    STAILQ_INIT(&mailbox->due);
    pthread_cond_init(&mailbox->changed, NULL);
  }
}

static fh_mailbox *find_mailbox(uint64_t thread) {
  fh_mailbox *mailbox = mailboxes;
  while (mailbox && mailbox->thread != thread) mailbox = mailbox->next;
  return mailbox;
}

static aclError subscribe(fh_stream *stream, uint64_t thread) {
  if (stream->mailbox) {
    return fh_reject(ACL_ERROR_RT_STREAM_SUBSCRIBE, "stream already has a subscribed thread");
  }
  fh_mailbox *mailbox = find_mailbox(thread);
  if (!mailbox) {
    if (!(mailbox = fh_malloc(sizeof *mailbox))) return fh_out_of_host_memory();
    *mailbox =
        (fh_mailbox){.thread = thread, .changed = PTHREAD_COND_INITIALIZER, .next = mailboxes};
    STAILQ_INIT(&mailbox->due);
    mailboxes = mailbox;
  }
  mailbox->subscriptions++;
  stream->mailbox = mailbox;
  return ACL_SUCCESS;
}

aclError fh_subscribe(fh_stream *stream, uint64_t thread) {
  fh_mailboxes_lock();
  aclError status = subscribe(stream, thread);
  fh_mailboxes_unlock();
  return status;
}

static fh_mailbox *mailbox_of(const fh_stream *stream) {
  fh_mailboxes_lock();
  fh_mailbox *mailbox = stream->mailbox;
  fh_mailboxes_unlock();
  return mailbox;
}

bool fh_is_subscribed(const fh_stream *stream, uint64_t thread) {
  const fh_mailbox *mailbox = mailbox_of(stream);
  return mailbox && mailbox->thread == thread;
}

void fh_unsubscribe(fh_stream *stream) {
  fh_mailboxes_lock();
  if (stream->mailbox) {
    stream->mailbox->subscriptions--;
    pthread_cond_broadcast(&stream->mailbox->changed);
  }
  stream->mailbox = NULL;
  fh_mailboxes_unlock();
}

// Runs in stream order, as a host function.
static void post(void *argument) {
  callback *due = argument;
  fh_mailbox *mailbox = due->mailbox;
  fh_mailboxes_lock();
  fh_retain(&due->counted);
  if (due->started == due->posted) STAILQ_INSERT_TAIL(&mailbox->due, due, link);
  uint64_t turn = ++due->posted;
  pthread_cond_broadcast(&mailbox->changed);
  while (due->blocks && due->finished < turn) pthread_cond_wait(&mailbox->changed, &lock);
  fh_mailboxes_unlock();
}

static void destroy_callback(fh_counted *counted) { free(counted); }

aclError fh_submit_callback(fh_stream *stream, aclrtCallback function, void *argument,
                            bool blocks) {
  fh_mailbox *mailbox = mailbox_of(stream);
  if (!mailbox) {
    return fh_reject(ACL_ERROR_RT_STREAM_NO_CB_REG,
                     "stream has no thread to run callbacks; call aclrtSubscribeReport first");
  }
  callback *launched = fh_malloc(sizeof *launched);
  if (!launched) return fh_out_of_host_memory();
  *launched = (callback){.counted = {1, destroy_callback},
                         .function = function,
                         .argument = argument,
                         .blocks = blocks,
                         .mailbox = mailbox};
  fh_work work = {.kind = FH_WORK_HOST,
                  .call = fh_current_call(),
                  .host = {post, launched},
                  .owner = &launched->counted};
  aclError status = fh_submit(stream, &work);
  fh_release(&launched->counted);
  return status;
}

// The caller holds the lock.
static aclError await_callback(int64_t deadline, callback **next) {
  fh_mailbox *mailbox = find_mailbox((uint64_t)pthread_self());
  while (mailbox && STAILQ_EMPTY(&mailbox->due) && mailbox->subscriptions > 0) {
    if (!fh_wait_until(&mailbox->changed, &lock, deadline)) {
      return fh_reject(ACL_ERROR_RT_REPORT_TIMEOUT, "no callback came before timeout ran out");
    }
  }
  if (!mailbox || STAILQ_EMPTY(&mailbox->due)) {
    return fh_reject(
        ACL_ERROR_RT_THREAD_SUBSCRIBE,
        "this thread is subscribed to no stream; pass its pthread_t to aclrtSubscribeReport");
  }
  *next = STAILQ_FIRST(&mailbox->due);
  if (++(*next)->started == (*next)->posted) STAILQ_REMOVE_HEAD(&mailbox->due, link);
  return ACL_SUCCESS;
}

aclError fh_run_next_callback(int64_t deadline) {
  callback *due = NULL;
  fh_mailboxes_lock();
  aclError status = await_callback(deadline, &due);
  fh_mailboxes_unlock();
  if (!due) return status;

  // One that lets its stream go on is free to wait for it.
  if (due->blocks) {
    fh_call_host_function(due->function, due->argument);
  } else {
    due->function(due->argument);
  }
  fh_mailboxes_lock();
  due->finished++;
  pthread_cond_broadcast(&due->mailbox->changed);
  fh_mailboxes_unlock();
  fh_release(&due->counted);
  return ACL_SUCCESS;
}
