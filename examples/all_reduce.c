// Starts a process for each rank, and sums their numbers.
// Usage: all_reduce RANKS [STEPS]
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "hccl/hccl.h"

static void ok(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", aclGetRecentErrMsg());
  exit(EXIT_FAILURE);
}

// Rank 0 makes the root info, and any channel may carry it to the others. Here that is a pipe.
static HcclRootInfo share_root_info(int rank, int ranks, const int *channel) {
  HcclRootInfo root;
  if (rank == 0) ok(HcclGetRootInfo(&root));
  if (rank > 0 && read(channel[0], &root, sizeof root) != sizeof root) exit(EXIT_FAILURE);
  if (rank + 1 < ranks && write(channel[1], &root, sizeof root) != sizeof root) exit(EXIT_FAILURE);
  return root;
}

static void run_rank(int rank, int ranks, long steps, const int *channel) {
  aclrtStream stream = NULL;
  HcclComm comm = NULL;
  float *numbers = NULL, own = (float)rank + 1, sum = 0;
  ok(aclInit(NULL));
  ok(aclrtSetDevice(rank));
  ok(aclrtCreateStream(&stream));
  const HcclRootInfo root = share_root_info(rank, ranks, channel);
  ok(HcclCommInitRootInfo(ranks, &root, rank, &comm));
  printf("rank %d is process %d\n", rank, getpid());
  fflush(stdout);

  ok(aclrtMalloc((void **)&numbers, 2 * sizeof own, ACL_MEM_MALLOC_HUGE_FIRST));
  ok(aclrtMemcpy(numbers, sizeof own, &own, sizeof own, ACL_MEMCPY_HOST_TO_DEVICE));
  for (long step = 0; step < steps; step++) {
    ok(HcclAllReduce(numbers, numbers + 1, 1, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream));
    ok(aclrtSynchronizeStream(stream));
  }
  ok(aclrtMemcpy(&sum, sizeof sum, numbers + 1, sizeof sum, ACL_MEMCPY_DEVICE_TO_HOST));
  printf("rank %d has the sum %g\n", rank, sum);

  ok(aclrtFree(numbers));
  ok(HcclCommDestroy(comm));
  ok(aclrtDestroyStream(stream));
  ok(aclrtResetDevice(rank));
  ok(aclFinalize());
}

int main(int argc, char **argv) {
  const int ranks = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
  const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
  if (ranks < 1 || ranks > 64 || steps < 1) {
    fputs("usage: all_reduce RANKS [STEPS], with 1 to 64 ranks\n", stderr);
    return 2;
  }
  setenv("LOCAL_WORLD_SIZE", argv[1], 1);  // as torchrun does: it gives each rank a device

  for (int rank = 0, from_previous = -1; rank < ranks; rank++) {
    int to_next[2];
    if (pipe(to_next) != 0) return EXIT_FAILURE;
    if (fork() == 0) {
      run_rank(rank, ranks, steps, (int[]){from_previous, to_next[1]});
      return EXIT_SUCCESS;
    }
    close(to_next[1]);
    from_previous = to_next[0];
  }
  int succeeded = 0;
  for (int status = 0; wait(&status) > 0;) succeeded += status == 0;
  return succeeded == ranks ? EXIT_SUCCESS : EXIT_FAILURE;
}
