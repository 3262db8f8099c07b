#include "base/host.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arith.h"

// The n-th word of a one-line file as a number; 0 for "max" or a missing file.
static int64_t read_number(const char *folder, const char *name, int n) {
  char path[PATH_MAX + 32], line[64] = "";
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  char *word = fgets(line, sizeof line, file);
  fclose(file);
  if (word && n > 0) word = strchr(word, ' ');
  return word ? strtoll(word, NULL, 10) : 0;
}

typedef struct {
  const char *name;                                     // of the controller, in version 1
  int64_t (*limit_in)(const char *folder, bool is_v2);  // INT64_MAX if the folder sets none
} controller;

static int64_t cores_in(const char *folder, bool is_v2) {
  const int64_t quota = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  const int64_t period = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
  return quota > 0 && period > 0 ? fh_ceil_div(quota, period) : INT64_MAX;
}

static int64_t memory_in(const char *folder, bool is_v2) {
  const int64_t bytes = read_number(folder, is_v2 ? "memory.max" : "memory.limit_in_bytes", 0);
  return bytes > 0 ? bytes : INT64_MAX;
}

static int64_t lowest_on_path(controller kind, const char *root, const char *group, bool is_v2) {
  char folder[PATH_MAX];
  const int mount_length = snprintf(folder, sizeof folder, "%s/%s", root, is_v2 ? "." : kind.name);
  strncat(folder, group, sizeof folder - strlen(folder) - 1);
  int64_t limit = INT64_MAX;
  for (char *end = folder + strlen(folder); end && end - folder >= mount_length;
       end = strrchr(folder, '/')) {
    *end = '\0';
    limit = fh_min(limit, kind.limit_in(folder, is_v2));
  }
  return limit;
}

static int64_t lowest_limit(controller kind, const char *membership, const char *root) {
  int64_t limit = INT64_MAX;
  FILE *file = fopen(membership, "re");
  if (!file) return limit;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file)) {  // "number:controller,controller:/group"
    char *rest = line;
    strsep(&rest, ":");
    char *names = strsep(&rest, ":");
    const char *group = strsep(&rest, "\n");
    while (group && names) {
      const char *name = strsep(&names, ",");
      const bool is_v2 = !*name;
      if (is_v2 || strcmp(name, kind.name) == 0) {
        limit = fh_min(limit, lowest_on_path(kind, root, group, is_v2));
      }
    }
  }
  fclose(file);
  return limit;
}

int64_t fh_cgroup_cores(const char *membership, const char *root) {
  return lowest_limit((controller){"cpu", cores_in}, membership, root);
}

int64_t fh_cgroup_memory(const char *membership, const char *root) {
  return lowest_limit((controller){"memory", memory_in}, membership, root);
}

static const char own_membership[] = "/proc/self/cgroup", mount_root[] = "/sys/fs/cgroup";

int fh_usable_cores(void) {
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : sysconf(_SC_NPROCESSORS_ONLN);
  return (int)fh_min(cores, fh_cgroup_cores(own_membership, mount_root));
}

size_t fh_usable_memory(void) {
  const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
  return fh_min(installed, fh_cgroup_memory(own_membership, mount_root));
}

size_t fh_address_space(void) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

int fh_local_ranks(void) {
  // torchrun and those like it, Open MPI, and MPICH.
  static const char *const variables[] = {"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                          "MPI_LOCALNRANKS"};
  for (size_t i = 0; i < FH_COUNT_OF(variables); i++) {
    const char *text = getenv(variables[i]);
    const int64_t ranks = text ? strtoll(text, NULL, 10) : 0;
    if (ranks > 0) return (int)fh_min(ranks, INT_MAX);
  }
  return 1;
}
