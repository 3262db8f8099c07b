#include "hccl/meeting.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "device/latch.h"
#include "hccl/ledger.h"

// A rank's neighbours see its death before the coordinator does, so their word waits this long.
static const int64_t inquest = FH_SECOND / 4;

typedef struct {
  bool is_taken;
  int socket;
  int32_t execute_seconds;
  bool has_complained;
} seat;

struct fh_meeting {
  fh_meeting *next;
  uint64_t group;
  int size, present;
  int host;  // the rank in this process, or -1
  enum { GATHERING, RUNNING, OVER } phase;
  int32_t connect_seconds;
  int64_t deadline;      // of the gathering, and later of the complaint
  fh_verdict complaint;  // a timeout that a rank saw, or else the first failure
  fh_ledger *ledger;
  seat seats[];
};

// The host is told last, since it may then end the process.
static void tell_all(const fh_meeting *meeting, const fh_message *message) {
  for (int i = 1; i <= meeting->size; i++) {
    const seat *each = &meeting->seats[(meeting->host + i) % meeting->size];
    if (each->is_taken) fh_wire_send(each->socket, message);
  }
}

static void adjourn(fh_meeting *meeting, const fh_verdict *verdict) {
  if (meeting->phase != OVER) tell_all(meeting, &(fh_message){FH_VERDICT, .verdict = *verdict});
  meeting->phase = OVER;
}

static fh_meeting *convene(fh_meeting **list, const fh_hello *hello) {
  fh_meeting *meeting = fh_calloc(1, sizeof *meeting + hello->size * sizeof(seat));
  if (!meeting) return NULL;
  if (!(meeting->ledger = fh_ledger_create(hello->size))) {
    free(meeting);
    return NULL;
  }
  meeting->group = hello->group;
  meeting->size = hello->size;
  meeting->host = -1;
  meeting->connect_seconds = hello->connect_seconds;
  meeting->deadline = fh_now() + hello->connect_seconds * FH_SECOND;
  meeting->next = *list;
  return *list = meeting;
}

fh_meeting *fh_meeting_enter(fh_meeting **list, const fh_hello *hello, int socket, bool is_local) {
  fh_meeting *meeting = *list;
  while (meeting && (meeting->group != hello->group || meeting->phase != GATHERING)) {
    meeting = meeting->next;
  }
  fh_message refusal = {FH_VERDICT};
  if (!meeting && !(meeting = convene(list, hello))) {
    fh_verdict_set(&refusal.verdict, ACL_ERROR_BAD_ALLOC, "the coordinator is out of memory");
  } else if (hello->size != meeting->size) {
    fh_verdict_set(&refusal.verdict, ACL_ERROR_INVALID_PARAM,
                   "rank %d says that there are %d ranks, but another says %d", hello->rank,
                   hello->size, meeting->size);
  } else if (meeting->seats[hello->rank].is_taken) {
    fh_verdict_set(&refusal.verdict, ACL_ERROR_INVALID_PARAM, "two callers are rank %d",
                   hello->rank);
  } else {
    meeting->seats[hello->rank] = (seat){true, socket, hello->execute_seconds};
    if (is_local && hello->pid == getpid()) meeting->host = hello->rank;
    if (++meeting->present < meeting->size) return meeting;
    meeting->phase = RUNNING;
    tell_all(meeting, &(fh_message){FH_WELCOME, meeting->host});
    return meeting;
  }
  fh_wire_send(socket, &refusal);
  if (meeting) adjourn(meeting, &refusal.verdict);
  return NULL;
}

static bool is_another_rank(const fh_meeting *meeting, int rank, int32_t other) {
  return other >= 0 && other < meeting->size && other != rank;
}

static bool pass_on_endpoint(const fh_meeting *meeting, int rank, fh_message message) {
  if (!is_another_rank(meeting, rank, message.rank)) return false;
  const seat *to = &meeting->seats[message.rank];
  message.rank = rank;
  if (to->is_taken) fh_wire_send(to->socket, &message);
  return true;
}

static bool note(fh_meeting *meeting, int rank, const fh_notice *notice) {
  if (notice->act != FH_JOINS && !is_another_rank(meeting, rank, notice->peer)) return false;
  if (fh_ledger_add(meeting->ledger, rank, notice, meeting->seats[rank].execute_seconds)) {
    return true;
  }
  fh_verdict verdict;
  fh_verdict_set(&verdict, ACL_ERROR_BAD_ALLOC, "the coordinator is out of memory");
  adjourn(meeting, &verdict);
  return true;
}

bool fh_meeting_hear(fh_meeting *meeting, int rank, const fh_message *message) {
  if (meeting->phase != RUNNING) return meeting->phase == OVER && message->kind != FH_GOODBYE;
  if (message->kind == FH_ENDPOINT) return pass_on_endpoint(meeting, rank, *message);
  if (message->kind == FH_NOTICE) return note(meeting, rank, &message->notice);
  if (message->kind != FH_VERDICT) return false;
  const bool is_first = meeting->complaint.code == ACL_SUCCESS;
  if (is_first) meeting->deadline = fh_now() + inquest;
  if (is_first || message->verdict.code == ACL_ERROR_RT_TASK_TIMEOUT) {
    meeting->complaint = message->verdict;
  }
  meeting->seats[rank].has_complained = true;
  return true;
}

void fh_meeting_leave(fh_meeting *meeting, int rank, bool said_goodbye) {
  meeting->seats[rank].is_taken = false;
  meeting->present--;
  fh_ledger_retire(meeting->ledger, rank, said_goodbye);
  if (meeting->phase != GATHERING) return;
  fh_verdict verdict;
  fh_verdict_set(&verdict, ACL_ERROR_RT_INTERNAL_ERROR,
                 "rank %d arrived, but has ended or given up", rank);
  adjourn(meeting, &verdict);
}

static bool judge_gathering(const fh_meeting *meeting, fh_verdict *verdict) {
  if (fh_now() < meeting->deadline) return false;
  bool is_absent[FH_MAX_RANKS];
  for (int rank = 0; rank < meeting->size; rank++) is_absent[rank] = !meeting->seats[rank].is_taken;
  fh_verdict_set(verdict, ACL_ERROR_RT_TASK_TIMEOUT,
                 "%s of %d did not arrive within %d s (HCCL_CONNECT_TIMEOUT)",
                 fh_ranks_text(is_absent, meeting->size).text, meeting->size,
                 meeting->connect_seconds);
  return true;
}

static bool judge_run(fh_meeting *meeting, fh_verdict *verdict) {
  if (fh_ledger_judge(meeting->ledger, verdict)) return true;
  if (meeting->complaint.code == ACL_SUCCESS || fh_now() < meeting->deadline) return false;
  const int casualty = fh_ledger_casualty(meeting->ledger);
  bool is_silent[FH_MAX_RANKS], any_is_silent = false;
  for (int rank = 0; rank < meeting->size; rank++) {
    any_is_silent |= is_silent[rank] = !meeting->seats[rank].has_complained;
  }
  *verdict = meeting->complaint;
  if (casualty >= 0) {
    fh_verdict_set(verdict, ACL_ERROR_RT_INTERNAL_ERROR,
                   "rank %d has ended, while the others were still talking to it", casualty);
  } else if (any_is_silent && verdict->code == ACL_ERROR_RT_TASK_TIMEOUT) {
    fh_verdict_set(verdict, verdict->code, "%s, and nothing has been heard from %s",
                   meeting->complaint.text, fh_ranks_text(is_silent, meeting->size).text);
  }
  return true;
}

void fh_meetings_review(fh_meeting **list) {
  while (*list) {
    fh_meeting *meeting = *list;
    fh_verdict verdict;
    if (meeting->phase == GATHERING ? judge_gathering(meeting, &verdict)
                                    : meeting->phase == RUNNING && judge_run(meeting, &verdict)) {
      adjourn(meeting, &verdict);
    }
    if (meeting->present > 0) {
      list = &meeting->next;
    } else {
      *list = meeting->next;
      fh_ledger_destroy(meeting->ledger);
      free(meeting);
    }
  }
}
