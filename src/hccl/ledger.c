#include "hccl/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "device/latch.h"

typedef struct entry {
  fh_notice notice;
  int rank;
  int32_t seconds;
  int64_t since;
  bool is_matched;
  STAILQ_ENTRY(entry) link;
} entry;

// A rank's entries form turns, each ending with one that is_last. Only the first turn is under way.
typedef struct {
  STAILQ_HEAD(, entry) entries;
  int turns;
  bool is_gone, said_goodbye;
  enum { UNVISITED, ON_PATH, CLEARED } mark;
} account;

struct fh_ledger {
  int size;
  account accounts[];
};

fh_ledger *fh_ledger_create(int size) {
  fh_ledger *ledger = fh_calloc(1, sizeof *ledger + size * sizeof(account));
  if (!ledger) return NULL;
  ledger->size = size;
  for (int rank = 0; rank < size; rank++) STAILQ_INIT(&ledger->accounts[rank].entries);
  return ledger;
}

static bool drop_first(account *own) {
  entry *first = STAILQ_FIRST(&own->entries);
  const bool was_last = first->notice.is_last;
  STAILQ_REMOVE_HEAD(&own->entries, link);
  free(first);
  own->turns -= was_last;
  return was_last;
}

void fh_ledger_destroy(fh_ledger *ledger) {
  for (int rank = 0; ledger && rank < ledger->size; rank++) {
    while (!STAILQ_EMPTY(&ledger->accounts[rank].entries)) drop_first(&ledger->accounts[rank]);
  }
  free(ledger);
}

bool fh_ledger_add(fh_ledger *ledger, int rank, const fh_notice *notice, int32_t seconds) {
  entry *added = fh_malloc(sizeof *added);
  if (!added) return false;
  *added = (entry){*notice, rank, seconds, fh_now()};
  STAILQ_INSERT_TAIL(&ledger->accounts[rank].entries, added, link);
  ledger->accounts[rank].turns += notice->is_last != 0;
  return true;
}

void fh_ledger_retire(fh_ledger *ledger, int rank, bool said_goodbye) {
  ledger->accounts[rank].is_gone = true;
  ledger->accounts[rank].said_goodbye = said_goodbye;
}

int fh_ledger_casualty(const fh_ledger *ledger) {
  for (int rank = 0; rank < ledger->size; rank++) {
    if (ledger->accounts[rank].is_gone && !ledger->accounts[rank].said_goodbye) return rank;
  }
  return -1;
}

// The unmatched entries of a rank's turn: first_open, then next_open until it gives null.
static entry *next_open(const entry *after) {
  entry *next = after->notice.is_last ? NULL : STAILQ_NEXT(after, link);
  while (next && next->is_matched) next = next->notice.is_last ? NULL : STAILQ_NEXT(next, link);
  return next;
}

static entry *first_open(const fh_ledger *ledger, int rank) {
  const account *own = &ledger->accounts[rank];
  entry *first = own->turns > 0 ? STAILQ_FIRST(&own->entries) : NULL;
  return first && first->is_matched ? next_open(first) : first;
}

static entry *open_collective(const fh_ledger *ledger, int rank) {
  entry *open = first_open(ledger, rank);
  return open && open->notice.act == FH_JOINS ? open : NULL;
}

// Saying what is wrong.

typedef struct {
  char text[sizeof(fh_verdict){0}.text / 2];
} phrase;

// "rank 0 is in HcclSend (to rank 1) at train.py:12".
static phrase describe(int rank, const fh_notice *notice, const char *detail) {
  static const char *const directions[] = {[FH_SENDS] = "to", [FH_RECEIVES] = "from"};
  char peer[32] = "";
  if (notice->act != FH_JOINS) {
    snprintf(peer, sizeof peer, " %s rank %d", directions[notice->act], notice->peer);
  }
  phrase out;
  snprintf(out.text, sizeof out.text, "rank %d is in %.30s%.15s%s%.40s%s%.150s", rank, notice->call,
           peer, *detail ? " with " : "", detail, *notice->where ? " at " : "", notice->where);
  return out;
}

static bool blame(int rank, const fh_notice *notice, fh_verdict *verdict) {
  verdict->culprit = rank;
  verdict->site = notice->site;
  memcpy(verdict->call, notice->call, sizeof verdict->call);
  return true;
}

// The first of the terms that differs from the other's, as "count 4"; empty if none does.
static fh_text differing_term(const fh_terms *own, const fh_terms *other) {
  static const char *const reductions[] = {"SUM", "PROD", "MAX", "MIN"};
  fh_text out = {""};
  if (own->dtype != other->dtype) {
    snprintf(out.text, sizeof out.text, "dtype %s", fh_dtype_name(own->dtype));
  } else if (own->count != other->count) {
    snprintf(out.text, sizeof out.text, "count %" PRId64, own->count);
  } else if (own->reduction != other->reduction) {
    snprintf(out.text, sizeof out.text, "reduction %s", reductions[own->reduction]);
  } else if (own->root != other->root) {
    snprintf(out.text, sizeof out.text, "root %d", own->root);
  }
  return out;
}

static bool disagree(const entry *a, const entry *b, fh_verdict *verdict) {
  const fh_notice *own = &a->notice, *other = &b->notice;
  const bool is_same_call = own->act != FH_JOINS || strcmp(own->call, other->call) == 0;
  const fh_text own_term = differing_term(&own->terms, &other->terms);
  const fh_text other_term = differing_term(&other->terms, &own->terms);
  if (is_same_call && !*own_term.text) return false;
  fh_verdict_set(verdict, ACL_ERROR_RT_INTERNAL_ERROR, "%s, but %s",
                 describe(a->rank, own, is_same_call ? own_term.text : "").text,
                 describe(b->rank, other, is_same_call ? other_term.text : "").text);
  return blame(a->rank, own, verdict);
}

static bool blame_for_absence(int rank, const fh_notice *notice, int absent, const char *fate,
                              fh_verdict *verdict) {
  fh_verdict_set(verdict, ACL_ERROR_RT_INTERNAL_ERROR, "%s, but rank %d has %s",
                 describe(rank, notice, "").text, absent, fate);
  return blame(rank, notice, verdict);
}

void fh_blame_for_absence(int rank, const fh_notice *notice, int host, fh_verdict *verdict) {
  blame_for_absence(rank, notice, host, "ended", verdict);
}

fh_text fh_ranks_text(const bool *is_named, int size) {
  enum { MOST_NAMED = 8 };
  int count = 0, written = 0;
  for (int rank = 0; rank < size; rank++) count += is_named[rank];
  fh_text out;
  char *end = stpcpy(out.text, count == 1 ? "rank " : "ranks ");
  for (int rank = 0; rank < size && written < MOST_NAMED; rank++) {
    if (!is_named[rank]) continue;
    written++;
    end += sprintf(end, "%s%d", written == 1 ? "" : written == count ? " and " : ", ", rank);
  }
  if (written < count) sprintf(end, " and %d more", count - written);
  return out;
}

// Matching. These return true with a verdict.

static bool match_collective(fh_ledger *ledger, fh_verdict *verdict) {
  const entry *first = NULL;
  int arrived = 0;
  for (int rank = 0; rank < ledger->size; rank++) {
    const entry *open = open_collective(ledger, rank);
    if (!open) continue;
    if (first && disagree(open, first, verdict)) return true;
    if (arrived++ == 0) first = open;
  }
  for (int rank = 0; arrived == ledger->size && rank < ledger->size; rank++) {
    first_open(ledger, rank)->is_matched = true;
  }
  return false;
}

static bool match_sends(fh_ledger *ledger, int rank, fh_verdict *verdict) {
  for (entry *send = first_open(ledger, rank); send; send = next_open(send)) {
    if (send->notice.act != FH_SENDS) continue;
    entry *receive = first_open(ledger, send->notice.peer);
    while (receive && (receive->notice.act != FH_RECEIVES || receive->notice.peer != rank)) {
      receive = next_open(receive);
    }
    if (!receive) continue;
    if (disagree(receive, send, verdict)) return true;
    send->is_matched = receive->is_matched = true;
  }
  return false;
}

static bool end_matched_turns(fh_ledger *ledger) {
  bool any_ended = false;
  for (int rank = 0; rank < ledger->size; rank++) {
    if (ledger->accounts[rank].turns == 0 || first_open(ledger, rank)) continue;
    while (!drop_first(&ledger->accounts[rank])) continue;
    any_ended = true;
  }
  return any_ended;
}

// Waiting.

// The entry of `rank` that cannot be matched until `other` moves on, or null.
static const entry *waiting_for(const fh_ledger *ledger, int rank, int other) {
  const entry *open = first_open(ledger, rank);
  if (open && open->notice.act == FH_JOINS) return open_collective(ledger, other) ? NULL : open;
  while (open && open->notice.peer != other) open = next_open(open);
  return open;
}

// Follows the waits from `rank`, to a rank that has gone or round a circle.
static bool waits_for_ever(fh_ledger *ledger, int rank, fh_verdict *verdict) {
  ledger->accounts[rank].mark = ON_PATH;
  for (int other = 0; other < ledger->size; other++) {
    const entry *waiting = waiting_for(ledger, rank, other);
    if (!waiting) continue;
    const account *theirs = &ledger->accounts[other];
    if (theirs->is_gone && theirs->turns == 0) {
      return blame_for_absence(rank, &waiting->notice, other,
                               theirs->said_goodbye ? "destroyed the communicator" : "ended",
                               verdict);
    }
    if (theirs->mark == ON_PATH) {
      fh_verdict_set(verdict, ACL_ERROR_RT_INTERNAL_ERROR, "%s, but %s; neither can go on",
                     describe(rank, &waiting->notice, "").text,
                     describe(other, &first_open(ledger, other)->notice, "").text);
      return blame(rank, &waiting->notice, verdict);
    }
    if (theirs->mark == UNVISITED && waits_for_ever(ledger, other, verdict)) return true;
  }
  ledger->accounts[rank].mark = CLEARED;
  return false;
}

static bool is_out_of_time(const fh_ledger *ledger, int rank, fh_verdict *verdict) {
  const entry *open = first_open(ledger, rank);
  if (!open || fh_now() - open->since < open->seconds * FH_SECOND) return false;
  bool is_late[FH_MAX_RANKS];
  for (int other = 0; other < ledger->size; other++) {
    is_late[other] = waiting_for(ledger, rank, other) != NULL;
  }
  fh_verdict_set(verdict, ACL_ERROR_RT_TASK_TIMEOUT,
                 "%s, and has waited %d s (HCCL_EXEC_TIMEOUT) for %s",
                 describe(rank, &open->notice, "").text, open->seconds,
                 fh_ranks_text(is_late, ledger->size).text);
  return blame(rank, &open->notice, verdict);
}

bool fh_ledger_judge(fh_ledger *ledger, fh_verdict *verdict) {
  do {
    if (match_collective(ledger, verdict)) return true;
    for (int rank = 0; rank < ledger->size; rank++) {
      if (match_sends(ledger, rank, verdict)) return true;
    }
  } while (end_matched_turns(ledger));

  for (int rank = 0; rank < ledger->size; rank++) ledger->accounts[rank].mark = UNVISITED;
  for (int rank = 0; rank < ledger->size; rank++) {
    if (ledger->accounts[rank].mark == UNVISITED && waits_for_ever(ledger, rank, verdict)) {
      return true;
    }
    if (is_out_of_time(ledger, rank, verdict)) return true;
  }
  return false;
}
