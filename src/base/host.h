// How much of the machine this process may really use.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The affinity mask and the installed memory, each lowered to its cgroup limit.
int fh_usable_cores(void);
size_t fh_usable_memory(void);

// The limit of `ulimit -v`, or SIZE_MAX.
size_t fh_address_space(void);

// How many ranks a launcher has started on this machine; 1 if there is no launcher.
int fh_local_ranks(void);

// Those limits alone: the lowest on the process's cgroup and its ancestors, or INT64_MAX. A CPU
// quota is rounded up to whole cores. `membership` is a file in the form of /proc/self/cgroup, and
// `root` is where the cgroup file systems are mounted.
int64_t fh_cgroup_cores(const char *membership, const char *root);
int64_t fh_cgroup_memory(const char *membership, const char *root);
