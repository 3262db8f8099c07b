#include "hccl/wire.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "device/latch.h"

enum { SEND_SECONDS = 5, LONGEST_POLL = 1000000 };

static bool ends(const char *text, size_t room) { return memchr(text, '\0', room) != NULL; }

static bool is_well_formed(const fh_message *message) {
  const fh_notice *notice = &message->notice;
  const fh_verdict *verdict = &message->verdict;
  if (message->kind == FH_ENDPOINT) {
    return message->endpoint.length <= sizeof message->endpoint.bytes;
  }
  if (message->kind == FH_NOTICE) {
    return (unsigned)notice->act <= FH_RECEIVES &&
           (unsigned)notice->terms.reduction <= FH_RANKS_MIN &&
           ends(notice->call, sizeof notice->call) && ends(notice->where, sizeof notice->where);
  }
  if (message->kind == FH_VERDICT) {
    return verdict->code != ACL_SUCCESS && ends(verdict->call, sizeof verdict->call) &&
           ends(verdict->text, sizeof verdict->text);
  }
  return message->kind >= FH_HELLO && message->kind <= FH_GOODBYE;
}

fh_arrival fh_wire_take(int socket, fh_inbox *inbox) {
  const ssize_t got = recv(socket, (char *)&inbox->message + inbox->filled,
                           sizeof inbox->message - inbox->filled, MSG_DONTWAIT);
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) return FH_NOT_YET;
  if (got <= 0) return FH_CLOSED;
  if ((inbox->filled += got) < sizeof inbox->message) return FH_NOT_YET;
  inbox->filled = 0;
  return is_well_formed(&inbox->message) ? FH_ARRIVED : FH_CLOSED;
}

fh_arrival fh_wire_await(int socket, fh_inbox *inbox, int64_t deadline) {
  for (;;) {
    const fh_arrival arrival = fh_wire_take(socket, inbox);
    const int64_t milliseconds = (deadline - fh_now()) / 1000000;
    if (arrival != FH_NOT_YET || milliseconds <= 0) return arrival;
    poll(&(struct pollfd){socket, POLLIN}, 1, (int)fh_min(milliseconds, LONGEST_POLL));
  }
}

bool fh_wire_send(int socket, const fh_message *message) {
  for (size_t sent = 0; sent < sizeof *message;) {
    const ssize_t more =
        send(socket, (const char *)message + sent, sizeof *message - sent, MSG_NOSIGNAL);
    if (more >= 0) {
      sent += more;
    } else if (errno != EINTR) {
      shutdown(socket, SHUT_WR);  // what followed half a message would make no sense
      return false;
    }
  }
  return true;
}

static int configured(int socket, int32_t send_seconds) {
  if (socket < 0) return socket;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){send_seconds},
             sizeof(struct timeval));
  return socket;
}

static int abandoned(int socket) {
  const int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  if (socket >= 0) close(socket);
  errno = error;
  return -1;
}

int fh_wire_listen(struct sockaddr_in *address) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool is_open =
      listener >= 0 && bind(listener, (struct sockaddr *)address, sizeof *address) == 0 &&
      listen(listener, SOMAXCONN) == 0 &&
      getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0;
  return is_open ? listener : abandoned(listener);
}

int fh_wire_accept(int listener) {
  return configured(accept4(listener, NULL, NULL, SOCK_CLOEXEC), SEND_SECONDS);
}

int fh_wire_connect(const struct sockaddr_in *address, int32_t seconds) {
  const int own = configured(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), seconds);
  if (own < 0) return own;
  while (connect(own, (const struct sockaddr *)address, sizeof *address) != 0 && errno != EISCONN) {
    if (errno != EINTR) return abandoned(own);
  }
  return configured(own, SEND_SECONDS);
}

void fh_wire_close(int socket) {
  shutdown(socket, SHUT_RDWR);
  close(socket);
}

int fh_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
  sigset_t blocked, original;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &original);
  const int error = fh_allocation_denied() ? EAGAIN : pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
  if (error == 0) pthread_setname_np(*thread, name);
  return error;
}

void fh_verdict_set(fh_verdict *verdict, aclError code, const char *format, ...) {
  memset(verdict, 0, sizeof *verdict);
  verdict->code = code;
  verdict->culprit = -1;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(verdict->text, sizeof verdict->text, format, arguments);
  va_end(arguments);
}
