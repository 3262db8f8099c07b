// What the ranks and their coordinator say to each other. No tensor data passes this way.
#pragma once

#include <netinet/in.h>

#include "hccl/engine.h"

enum { FH_MAX_RANKS = 256, FH_TOKEN_BYTES = 32 };

#define FH_SECOND INT64_C(1000000000)
#define FH_ROOT_MAGIC "Foothill HCCL 1"  // the number counts changes to this file's structs

// The contents of an HcclRootInfo.
typedef struct {
  char magic[sizeof FH_ROOT_MAGIC];
  struct sockaddr_in address;  // of the coordinator
  uint8_t token[FH_TOKEN_BYTES];
} fh_root;

typedef struct {
  uint8_t token[FH_TOKEN_BYTES];
  uint64_t group;  // tells subgroups apart
  int32_t rank, size, connect_seconds, execute_seconds;
  int32_t pid;
} fh_hello;

typedef enum { FH_JOINS, FH_SENDS, FH_RECEIVES } fh_act;

// A collective that a rank has reached, or one of the sends and receives that it makes at once.
typedef struct {
  fh_act act;
  int32_t peer;
  uint8_t is_last;  // of those that are made at once
  fh_terms terms;
  char call[40];
  char where[160];  // these two are the checker's: the program's line, and its own mark for it
  uint64_t site;
} fh_notice;

// Why a communicator has ended.
typedef struct {
  aclError code;
  int32_t culprit;  // a rank whose call is the program's mistake, or -1
  uint64_t site;    // of that call
  char call[40], text[560];
} fh_verdict;

typedef enum {
  FH_HELLO = 1,
  FH_WELCOME,   // all have arrived; `rank` is one in the coordinator's process, or -1
  FH_ENDPOINT,  // passed on to `rank`, who finds the sender there
  FH_NOTICE,
  FH_VERDICT,  // from a rank, it is only what that rank saw
  FH_GOODBYE,
} fh_message_kind;

// All have one size, so a reader never takes a length on trust.
typedef struct {
  fh_message_kind kind;
  int32_t rank;
  union {
    fh_verdict verdict;  // the largest comes first, so that an initialiser clears them all
    fh_hello hello;
    fh_endpoint endpoint;
    fh_notice notice;
  };
} fh_message;

// A message that may arrive in pieces.
typedef struct {
  size_t filled;
  fh_message message;
} fh_inbox;

typedef enum { FH_ARRIVED, FH_NOT_YET, FH_CLOSED } fh_arrival;

// Never blocks. A message that has arrived is well formed, and lasts until the next call.
fh_arrival fh_wire_take(int socket, fh_inbox *inbox);
fh_arrival fh_wire_await(int socket, fh_inbox *inbox, int64_t deadline);
bool fh_wire_send(int socket, const fh_message *message);

// These return a socket, or -1 and set errno. fh_wire_listen chooses the port.
int fh_wire_listen(struct sockaddr_in *address);
int fh_wire_accept(int listener);
int fh_wire_connect(const struct sockaddr_in *address, int32_t seconds);

// Closes it for forked children too.
void fh_wire_close(int socket);

// The thread takes none of the program's signals. Returns 0 or an errno.
int fh_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

__attribute__((format(printf, 3, 4))) void fh_verdict_set(fh_verdict *verdict, aclError code,
                                                          const char *format, ...);
