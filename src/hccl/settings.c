#include "hccl/settings.h"

#include <ctype.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "device/failure.h"

enum {
  CONNECT_SECONDS = 120,
  EXECUTE_SECONDS = 1836,  // what torch_npu takes it to be
  NEVER = 1000000000,
};

static const char *value_of(const char *variable) {
  const char *text = getenv(variable);
  while (text && isspace((unsigned char)*text)) text++;
  return text && *text ? text : NULL;
}

static aclError read_seconds(const char *variable, int32_t *seconds) {
  const char *text = value_of(variable);
  if (!text) return ACL_SUCCESS;
  char *end;
  const long long value = strtoll(text, &end, 10);
  while (isspace((unsigned char)*end)) end++;
  if (*end || value < 0) {
    return fh_reject(ACL_ERROR_INVALID_PARAM,
                     "%s is \"%.100s\"; expected whole seconds, or 0 for no limit", variable, text);
  }
  *seconds = value == 0 || value > NEVER ? NEVER : (int32_t)value;
  return ACL_SUCCESS;
}

static const struct ifaddrs *find_interface(const struct ifaddrs *all, const char *name,
                                            size_t length, bool is_whole) {
  for (const struct ifaddrs *each = all; each && length > 0; each = each->ifa_next) {
    if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET && (each->ifa_flags & IFF_UP) &&
        strncmp(each->ifa_name, name, length) == 0 && !(is_whole && each->ifa_name[length])) {
      return each;
    }
  }
  return NULL;
}

// "eth0,enp": the first name that is an interface's, or begins one. After "=", only whole names.
static aclError read_host(const char *list, struct in_addr *host) {
  struct ifaddrs *all;
  if (getifaddrs(&all) != 0) {
    return fh_reject(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "cannot list the network interfaces: %s",
                     strerror(errno));
  }
  const struct ifaddrs *found = NULL;
  for (const char *name = list; *name && !found;) {
    name += strspn(name, "=, ");
    const size_t length = strcspn(name, ", ");
    found = find_interface(all, name, length, true);
    if (!found && *list != '=') found = find_interface(all, name, length, false);
    name += length;
  }
  if (found) *host = ((const struct sockaddr_in *)found->ifa_addr)->sin_addr;
  freeifaddrs(all);
  if (found) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_INVALID_PARAM,
                   "HCCL_SOCKET_IFNAME is \"%.100s\"; expected the name of an interface that is up "
                   "and has an IPv4 address",
                   list);
}

aclError fh_read_hccl_settings(fh_hccl_settings *settings) {
  *settings = (fh_hccl_settings){{htonl(INADDR_LOOPBACK)}, CONNECT_SECONDS, EXECUTE_SECONDS};
  aclError status = read_seconds("HCCL_CONNECT_TIMEOUT", &settings->connect_seconds);
  if (status) return status;
  if ((status = read_seconds("HCCL_EXEC_TIMEOUT", &settings->execute_seconds))) return status;
  const char *interfaces = value_of("HCCL_SOCKET_IFNAME");
  return interfaces ? read_host(interfaces, &settings->host) : ACL_SUCCESS;
}
