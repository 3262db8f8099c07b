// What moves a communicator's data: a module that is loaded on first use. The CPU's is on Gloo,
// and the CUDA device's on NCCL.
#pragma once

#include "prim/collective.h"

// One rank's connections to all the others.
typedef struct fh_mesh fh_mesh;

// One end of one connection, in the engine's own form.
typedef struct {
  uint32_t length;
  char bytes[192];
} fh_endpoint;

// What fails returns null or false, and says `why`. Arrays of endpoints are indexed by peer.
typedef struct {
  // Listens on the IPv4 address `host`. `device` is the backend's number. The time limit is for
  // `connect`.
  fh_mesh *(*open)(const char *host, int device, int rank, int size, int64_t milliseconds,
                   fh_endpoint *own, fh_text *why);
  bool (*connect)(fh_mesh *mesh, const fh_endpoint *peers, fh_text *why);
  // `data` is each operand's address. On Gloo, steps whose tags or sizes differ never meet. Calls
  // on one mesh do not overlap.
  bool (*run)(fh_mesh *mesh, const fh_step *step, char *const *data, uint32_t tag,
              int64_t milliseconds, fh_text *why);
  // From any thread: fails what waits on this mesh, and on Gloo what waits for it too.
  void (*abort)(fh_mesh *mesh);
  void (*close)(fh_mesh *mesh);
} fh_engine;

// The one symbol that the module exports is an fh_engine, `foothill_engine`.
aclError fh_load_engine(const fh_engine **engine);
