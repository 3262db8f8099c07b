#include "hccl/coordinator.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "device/latch.h"
#include "hccl/meeting.h"

enum {
  MOST_STRANGERS = 64,  // callers that have yet to say hello; one more displaces the oldest
  MESSAGES_PER_ROUND = 1024,
  REVIEW_MILLISECONDS = 100,
  // No rank waits for an answer to a notice. Reading them in batches saves the ranks from waking
  // this thread at each collective.
  NAP_MICROSECONDS = 5000,
};

typedef struct {
  fh_inbox inbox;
  fh_meeting *meeting;  // null for a stranger
  int rank;
} caller;

typedef struct {
  fh_root root;
  int64_t expiry;
  fh_meeting *meetings;
  // In order of arrival, after the listener and its unused caller. A closed socket is -1.
  struct pollfd *sockets;
  caller *callers;
  int count;
} coordinator;

static void hang_up(coordinator *self, int i, bool said_goodbye) {
  const caller *who = &self->callers[i];
  if (who->meeting) fh_meeting_leave(who->meeting, who->rank, said_goodbye);
  fh_wire_close(self->sockets[i].fd);
  self->sockets[i].fd = -1;
}

// In a time that does not depend on the bytes.
static bool is_token(const uint8_t *offered, const uint8_t *token) {
  volatile uint8_t difference = 0;
  for (int i = 0; i < FH_TOKEN_BYTES; i++) difference |= offered[i] ^ token[i];
  return difference == 0;
}

static bool is_on_this_machine(const coordinator *self, int socket) {
  struct sockaddr_in peer = {0};
  getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
  return peer.sin_addr.s_addr == self->root.address.sin_addr.s_addr;
}

static bool admit(coordinator *self, caller *who, int socket) {
  const fh_hello *hello = &who->inbox.message.hello;
  if (who->inbox.message.kind != FH_HELLO || !is_token(hello->token, self->root.token) ||
      hello->size > FH_MAX_RANKS || hello->rank < 0 || hello->rank >= hello->size) {
    return false;
  }
  self->expiry = 0;
  who->rank = hello->rank;
  who->meeting = fh_meeting_enter(&self->meetings, hello, socket, is_on_this_machine(self, socket));
  return who->meeting != NULL;
}

static void serve(coordinator *self, int i) {
  caller *who = &self->callers[i];
  const int socket = self->sockets[i].fd;
  for (int served = 0; served < MESSAGES_PER_ROUND; served++) {
    const fh_arrival arrival = fh_wire_take(socket, &who->inbox);
    if (arrival == FH_NOT_YET) return;
    if (arrival == FH_CLOSED) return hang_up(self, i, false);
    const fh_message *message = &who->inbox.message;
    if (who->meeting ? !fh_meeting_hear(who->meeting, who->rank, message)
                     : !admit(self, who, socket)) {
      return hang_up(self, i, message->kind == FH_GOODBYE);
    }
  }
}

static bool add_socket(coordinator *self, int socket) {
  struct pollfd *sockets = fh_realloc(self->sockets, (self->count + 1) * sizeof *sockets);
  if (sockets) self->sockets = sockets;
  caller *callers = fh_realloc(self->callers, (self->count + 1) * sizeof *callers);
  if (callers) self->callers = callers;
  if (!sockets || !callers) return false;
  sockets[self->count] = (struct pollfd){socket, POLLIN};
  callers[self->count++] = (caller){0};
  return true;
}

static void forget_closed(coordinator *self) {
  int kept = 0, strangers = 0;
  for (int i = self->count - 1; i > 0; i--) {
    const bool is_stranger = self->sockets[i].fd >= 0 && !self->callers[i].meeting;
    if (is_stranger && ++strangers > MOST_STRANGERS) hang_up(self, i, false);
  }
  for (int i = 0; i < self->count; i++) {
    if (self->sockets[i].fd < 0) continue;
    self->sockets[kept] = self->sockets[i];
    self->callers[kept++] = self->callers[i];
  }
  self->count = kept;
}

// Few enough at a time that each is heard before a later one can displace it.
static void accept_callers(coordinator *self) {
  for (int accepted = 0; accepted < MOST_STRANGERS / 8; accepted++) {
    const int socket = fh_wire_accept(self->sockets[0].fd);
    if (socket < 0) return;
    if (!add_socket(self, socket)) fh_wire_close(socket);
  }
}

static void destroy(coordinator *self) {
  for (int i = 0; i < self->count; i++) fh_wire_close(self->sockets[i].fd);
  free(self->sockets);
  free(self->callers);
  free(self);
}

static void *coordinate(void *argument) {
  coordinator *self = argument;
  while (self->meetings || fh_now() < self->expiry) {
    usleep(NAP_MICROSECONDS);
    poll(self->sockets, self->count, REVIEW_MILLISECONDS);
    for (int i = 1; i < self->count; i++) {
      if (self->sockets[i].revents) serve(self, i);
    }
    if (self->sockets[0].revents) accept_callers(self);
    forget_closed(self);
    fh_meetings_review(&self->meetings);
  }
  destroy(self);
  return NULL;
}

// Returns 0 or an errno.
static int start(coordinator *self, fh_root *root) {
  if (getrandom(root->token, sizeof root->token, 0) != sizeof root->token) return errno;
  const int listener = fh_wire_listen(&root->address);
  if (listener < 0) return errno;
  if (!add_socket(self, listener)) {
    fh_wire_close(listener);
    return ENOMEM;
  }
  self->root = *root;
  pthread_t thread;
  const int error = fh_start_thread(&thread, "foothill-root", coordinate, self);
  return error ? error : pthread_detach(thread);
}

aclError fh_start_coordinator(const fh_hccl_settings *settings, fh_root *root) {
  coordinator *self = fh_calloc(1, sizeof *self);
  if (!self) return fh_out_of_host_memory();
  self->expiry = fh_now() + settings->connect_seconds * FH_SECOND;
  *root = (fh_root){FH_ROOT_MAGIC, {.sin_family = AF_INET, .sin_addr = settings->host}};
  const int error = start(self, root);
  if (error == 0) return ACL_SUCCESS;
  destroy(self);
  return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL,
                   "cannot open a place for the ranks to meet: %s", strerror(error));
}
