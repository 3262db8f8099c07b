#include "hccl/communicator.h"

#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/recycle.h"
#include "device/device.h"
#include "device/failure.h"
#include "device/latch.h"
#include "hccl/ledger.h"
#include "hccl/observer.h"

// The coordinator knows more than a rank does, so a rank gives it this much longer.
enum { GRACE_SECONDS = 2 };

typedef struct {
  fh_group group;
  fh_membership membership;
  pid_t pid;
  const fh_engine *engine;
  fh_mesh *mesh;
  int socket;  // to the coordinator
  int host;    // the rank whose process has the coordinator, or -1
  fh_inbox inbox;
  pthread_t listener;
  bool has_listener;
  fh_latch silent;  // the coordinator has given its verdict, or has gone

  pthread_mutex_t lock;  // for setting the verdict
  fh_verdict verdict;
  _Atomic bool has_verdict;
} communicator;

static const fh_hccl_observer *observer;

void fh_observe_hccl(const fh_hccl_observer *new_observer) { observer = new_observer; }

const fh_membership *fh_membership_of(const fh_group *group) {
  return &((const communicator *)group)->membership;
}

bool fh_is_inherited(const fh_group *group) {
  return ((const communicator *)group)->pid != getpid();
}

const fh_verdict *fh_verdict_on(fh_group *group) {
  const communicator *self = (communicator *)group;
  return self->has_verdict ? &self->verdict : NULL;
}

// The first verdict stands.
static void accept_verdict(communicator *self, const fh_verdict *verdict) {
  pthread_mutex_lock(&self->lock);
  if (!self->has_verdict) {
    if (observer && verdict->culprit == self->group.rank) observer->blamed(verdict);
    self->verdict = *verdict;
    self->has_verdict = true;
  }
  pthread_mutex_unlock(&self->lock);
}

static void *listen_for_verdict(void *argument) {
  communicator *self = argument;
  if (fh_wire_await(self->socket, &self->inbox, FH_FOREVER) == FH_ARRIVED &&
      self->inbox.message.kind == FH_VERDICT) {
    accept_verdict(self, &self->inbox.message.verdict);
    self->engine->abort(self->mesh);
  }
  fh_latch_raise(&self->silent);
  return NULL;
}

// The engine has failed, and knows only of a socket. `notice` is null while the ranks connect.
static void find_cause(communicator *self, const fh_notice *notice, const fh_text *symptom,
                       bool is_late) {
  fh_message own = {FH_VERDICT};
  if (is_late) {
    fh_verdict_set(&own.verdict, ACL_ERROR_RT_TASK_TIMEOUT,
                   "rank %d has waited %d s (HCCL_EXEC_TIMEOUT) for data", self->group.rank,
                   self->membership.settings.execute_seconds);
  } else {
    fh_verdict_set(&own.verdict, ACL_ERROR_RT_INTERNAL_ERROR, "rank %d lost touch with another: %s",
                   self->group.rank, symptom->text);
  }
  fh_wire_send(self->socket, &own);
  const bool is_silent = fh_latch_wait(&self->silent, fh_now() + GRACE_SECONDS * FH_SECOND);
  if (is_silent && notice && self->host >= 0 &&
      (notice->act == FH_JOINS || notice->peer == self->host)) {
    fh_blame_for_absence(self->group.rank, notice, self->host, &own.verdict);
  }
  accept_verdict(self, &own.verdict);
  self->engine->abort(self->mesh);
}

// Running a step.

static uint32_t tag_of(const fh_collective_params *params) {
  if (params->is_pairwise) return 0;
  const fh_terms *terms = &params->terms;
  uint64_t hash = terms->count;
  const uint64_t prime = UINT64_C(0x9E3779B97F4A7C15);
  hash = (hash * prime + (terms->root << 16 | terms->dtype << 2 | terms->reduction)) * prime;
  for (const char *letter = params->call; *letter; letter++) hash = (hash + *letter) * prime;
  return hash >> 32;
}

// Leaves in `message` a notice that concerns the host, if any does.
static void announce(communicator *self, const fh_step *step, fh_message *message) {
  const fh_collective_params *params = step->params;
  fh_notice *notice = &message->notice;
  snprintf(notice->call, sizeof notice->call, "%s", params->call);
  if (observer) observer->locate(notice);
  if (!params->is_pairwise) {
    notice->terms = params->terms;
    notice->is_last = true;
    fh_wire_send(self->socket, message);
  }
  if (params->pattern != FH_EXCHANGE) return;
  fh_message part = *message;
  for (int i = 0; i < step->operand_count; i++) {
    const fh_view *view = fh_view_of(step, i);
    part.notice.act = step->operands[i].access & FH_READ ? FH_SENDS : FH_RECEIVES;
    part.notice.peer = params->peers[i];
    part.notice.terms = (fh_terms){fh_view_count(view), view->dtype};
    part.notice.is_last = i == step->operand_count - 1;
    fh_wire_send(self->socket, &part);
    if (params->is_pairwise && (i == 0 || params->peers[i] == self->host)) *message = part;
  }
}

// The engine writes to sockets, and a peer's death must not be this process's too.
static void block_broken_pipes(sigset_t *original) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, original);
}

static void take_part(communicator *self, const fh_step *step, char *const *data) {
  fh_message message = {FH_NOTICE};
  if (self->group.size > 1) announce(self, step, &message);
  block_broken_pipes(NULL);
  const int64_t seconds = (int64_t)self->membership.settings.execute_seconds + GRACE_SECONDS;
  const int64_t deadline = fh_now() + seconds * FH_SECOND;
  fh_text why;
  if (!self->engine->run(self->mesh, step, data, tag_of(step->params), seconds * 1000, &why)) {
    find_cause(self, &message.notice, &why, fh_now() >= deadline);
  }
}

static aclError run(const fh_step *step, char *const *bases) {
  communicator *self = (communicator *)((const fh_collective_params *)step->params)->group;
  char **data = fh_take_block((step->operand_count + 1) * sizeof *data);
  if (!data) return fh_fail(ACL_ERROR_BAD_ALLOC, "HCCL", "out of host memory");
  for (int i = 0; i < step->operand_count; i++) {
    const fh_view *view = fh_optional_view(step, i);
    data[i] = view && fh_view_count(view) > 0 ? fh_view_data(view, bases) : NULL;
  }
  if (!self->has_verdict) take_part(self, step, data);
  fh_give_block(data);
  if (!self->has_verdict) return ACL_SUCCESS;
  return fh_fail(self->verdict.code, "HCCL", "%s", self->verdict.text);
}

// Joining and leaving.

static fh_text host_text(struct in_addr host) {
  fh_text out;
  inet_ntop(AF_INET, &host, out.text, sizeof out.text);
  return out;
}

static aclError reject_unreachable(const fh_root *root, const char *reason) {
  return fh_reject(ACL_ERROR_RT_INTERNAL_ERROR,
                   "the process that called HcclGetRootInfo does not answer at %s:%d (%s). It has "
                   "ended, or HCCL_CONNECT_TIMEOUT has run out there%s",
                   host_text(root->address.sin_addr).text, ntohs(root->address.sin_port), reason,
                   fh_is_loopback(root->address.sin_addr)
                       ? "; or it is on another machine, and listens on loopback only: set "
                         "HCCL_SOCKET_IFNAME to a network interface, on every rank"
                       : "");
}

static aclError expect(communicator *self, fh_message_kind kind, int64_t deadline) {
  const fh_arrival arrival = fh_wire_await(self->socket, &self->inbox, deadline);
  const fh_message *message = &self->inbox.message;
  if (arrival == FH_ARRIVED && message->kind == FH_VERDICT) {
    return fh_reject(message->verdict.code, "%s", message->verdict.text);
  }
  if (arrival == FH_ARRIVED && message->kind == kind && message->rank < self->group.size &&
      message->rank >= (kind == FH_WELCOME ? -1 : 0)) {
    return ACL_SUCCESS;
  }
  if (arrival == FH_NOT_YET && kind == FH_ENDPOINT) {
    return fh_reject(ACL_ERROR_RT_TASK_TIMEOUT,
                     "a rank arrived, but did not connect within HCCL_CONNECT_TIMEOUT");
  }
  return reject_unreachable(&self->membership.root, arrival == FH_NOT_YET ? "no reply" : "hung up");
}

static int64_t connect_deadline(const communicator *self) {
  return fh_now() + (self->membership.settings.connect_seconds + GRACE_SECONDS) * FH_SECOND;
}

static aclError arrive(communicator *self) {
  const fh_membership *own = &self->membership;
  if (fh_is_loopback(own->settings.host) && !fh_is_loopback(own->root.address.sin_addr)) {
    return fh_reject(ACL_ERROR_INVALID_PARAM,
                     "the ranks meet at %s, but this one listens on loopback only: set "
                     "HCCL_SOCKET_IFNAME to a network interface, on every rank",
                     host_text(own->root.address.sin_addr).text);
  }
  self->socket = fh_wire_connect(&own->root.address, own->settings.connect_seconds);
  if (self->socket < 0) return reject_unreachable(&own->root, strerror(errno));
  fh_message message = {FH_HELLO};
  message.hello = (fh_hello){.group = own->group,
                             own->rank,
                             own->size,
                             own->settings.connect_seconds,
                             own->settings.execute_seconds,
                             self->pid};
  memcpy(message.hello.token, own->root.token, FH_TOKEN_BYTES);
  fh_wire_send(self->socket, &message);
  const aclError status = expect(self, FH_WELCOME, connect_deadline(self));
  self->host = self->inbox.message.rank;
  return status;
}

// The engine listens only from here until its peers have connected.
static aclError open_mesh(communicator *self, fh_endpoint *endpoints) {
  const fh_membership *own = &self->membership;
  const bool is_local = fh_is_loopback(own->root.address.sin_addr);
  const fh_text host = host_text(is_local ? own->root.address.sin_addr : own->settings.host);
  fh_text why;
  sigset_t original;
  block_broken_pipes(&original);  // for the engine's thread to inherit
  self->mesh = self->engine->open(host.text, own->device, own->rank, own->size,
                                  own->settings.connect_seconds * INT64_C(1000), endpoints, &why);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
  if (self->mesh) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "cannot listen on %s: %s", host.text,
                   why.text);
}

static aclError swap_endpoints(communicator *self, fh_endpoint *endpoints) {
  for (int peer = 0; peer < self->group.size; peer++) {
    fh_message message = {FH_ENDPOINT, peer};
    message.endpoint = endpoints[peer];
    if (peer != self->group.rank) fh_wire_send(self->socket, &message);
  }
  const int64_t deadline = connect_deadline(self);
  for (int heard = 1; heard < self->group.size; heard++) {
    const aclError status = expect(self, FH_ENDPOINT, deadline);
    if (status) return status;
    endpoints[self->inbox.message.rank] = self->inbox.message.endpoint;
  }
  return ACL_SUCCESS;
}

static aclError connect_all(communicator *self, fh_endpoint *endpoints) {
  aclError status = fh_load_engine(&self->engine);
  if (status) return status;
  if ((status = arrive(self))) return status;
  if ((status = open_mesh(self, endpoints))) return status;
  if ((status = swap_endpoints(self, endpoints))) return status;
  const int error = fh_start_thread(&self->listener, "foothill-rank", listen_for_verdict, self);
  if (error) {
    return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "cannot start a thread: %s",
                     strerror(error));
  }
  self->has_listener = true;
  fh_text why;
  if (self->engine->connect(self->mesh, endpoints, &why)) return ACL_SUCCESS;
  find_cause(self, NULL, &why, false);
  return fh_reject(self->verdict.code, "%s", self->verdict.text);
}

static void disconnect(communicator *self) {
  if (self->socket >= 0) shutdown(self->socket, SHUT_RDWR);
  if (self->has_listener) pthread_join(self->listener, NULL);
  if (self->socket >= 0) close(self->socket);
  if (self->mesh) self->engine->close(self->mesh);
}

static void destroy(fh_counted *counted) { free(counted); }

aclError fh_communicator_join(const fh_membership *membership, fh_group **group) {
  communicator *self = fh_malloc(sizeof *self);
  if (!self) return fh_out_of_host_memory();
  *self = (communicator){
      {{1, destroy}, membership->rank, membership->size, run, PTHREAD_MUTEX_INITIALIZER},
      *membership,
      getpid(),
      .socket = -1,
      .silent = FH_LATCH_INITIALIZER,
      .lock = PTHREAD_MUTEX_INITIALIZER};
  fh_endpoint *endpoints = fh_calloc(membership->size, sizeof *endpoints);
  const aclError status = endpoints ? connect_all(self, endpoints) : fh_out_of_host_memory();
  free(endpoints);
  if (status != ACL_SUCCESS) {
    disconnect(self);
    free(self);
    return status;
  }
  *group = &self->group;
  return ACL_SUCCESS;
}

void fh_communicator_leave(fh_group *group) {
  communicator *self = (communicator *)group;
  fh_wire_send(self->socket, &(fh_message){FH_GOODBYE});
  disconnect(self);
}
