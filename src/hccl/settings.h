// HCCL's environment variables, read as each communicator is made.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

typedef struct {
  struct in_addr host;  // to listen on
  int32_t connect_seconds, execute_seconds;
} fh_hccl_settings;

aclError fh_read_hccl_settings(fh_hccl_settings *settings);

static inline bool fh_is_loopback(struct in_addr host) {
  return ntohl(host.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}
