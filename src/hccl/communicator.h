// One rank's side of a communicator.
//
// Its data goes straight to the other ranks, through the engine. Beside that, it tells the
// coordinator of each collective that it reaches, and does not wait for an answer. The coordinator
// speaks only to give a verdict: that ranks disagree, or that one is late or has gone. A thread
// here listens for it, and breaks off whatever is waiting.
#pragma once

#include "hccl/settings.h"
#include "hccl/wire.h"

typedef struct {
  fh_root root;
  uint64_t group;  // 0, or a subgroup's key
  int32_t rank, size;
  int device;  // the backend's number
  fh_hccl_settings settings;
} fh_membership;

// Returns when all the ranks are connected. The group has one reference.
aclError fh_communicator_join(const fh_membership *membership, fh_group **group);

// The runtime must have closed the group, if it has had any work.
void fh_communicator_leave(fh_group *group);

const fh_membership *fh_membership_of(const fh_group *group);

// Whether it came from a parent process.
bool fh_is_inherited(const fh_group *group);

// What has ended the communicator, or null.
const fh_verdict *fh_verdict_on(fh_group *group);
