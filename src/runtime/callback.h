// Callbacks: a stream posts each to the mailbox of its subscribed thread, which runs it.
#pragma once

#include "runtime/stream.h"

aclError fh_subscribe(fh_stream *stream, uint64_t thread);
bool fh_is_subscribed(const fh_stream *stream, uint64_t thread);
void fh_unsubscribe(fh_stream *stream);

// One that blocks holds up its stream until it has run.
aclError fh_submit_callback(fh_stream *stream, aclrtCallback function, void *argument, bool blocks);
// Waits for a callback to fall due on this thread, and runs it.
aclError fh_run_next_callback(int64_t deadline);

// Held across a fork.
void fh_mailboxes_lock(void);
void fh_mailboxes_unlock(void);
void fh_mailboxes_forget(void);  // in the child of a fork, with the lock held
