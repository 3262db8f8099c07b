// Programs that lean on the runtime's limits. Each ends by printing /proc/self/status.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_neg.h"

static void check(aclError status) {
  if (status == ACL_SUCCESS) return;
  fprintf(stderr, "%s\n", aclGetRecentErrMsg());
  exit(1);
}

static void *allocate(size_t bytes) {
  void *block = NULL;
  check(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclrtMemset(block, bytes, 0, bytes));
  return block;
}

static void pause_for(void *microseconds) { usleep((useconds_t)(size_t)microseconds); }

static void launch(long count, size_t pause) {
  const int64_t size = 8192, stride = 1;
  void *block = allocate(size * sizeof(float));
  aclTensor *x = aclCreateTensor(&size, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &size, 1, block);
  void *workspace = allocate(4096);
  check(aclrtLaunchHostFunc(NULL, pause_for, (void *)pause));
  for (long i = 0; i < count; i++) {
    uint64_t workspace_size = 0;
    aclOpExecutor *executor = NULL;
    check(aclnnNegGetWorkspaceSize(x, x, &workspace_size, &executor));
    check(aclnnNeg(workspace, workspace_size, executor, NULL));
  }
  check(aclrtSynchronizeDevice());
}

static void upload(long count) {
  static char source[1 << 20];
  void *block = allocate(sizeof source);
  for (long i = 0; i < count; i++) {
    check(aclrtLaunchHostFunc(NULL, pause_for, (void *)2000));
    check(aclrtMemcpyAsync(block, sizeof source, source, sizeof source, ACL_MEMCPY_HOST_TO_DEVICE,
                           NULL));
  }
  check(aclrtSynchronizeDevice());
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const long count = strtol(argv[2], NULL, 10);
  check(aclInit(NULL));
  check(aclrtSetDevice(0));
  launch(strcmp(argv[1], "launch") == 0 ? count : 1, 2000);
  if (strcmp(argv[1], "stall") == 0) launch(count, 3500000);
  if (strcmp(argv[1], "large") == 0) check(aclrtMalloc(&(void *){NULL}, count << 20, 0));
  if (strcmp(argv[1], "upload") == 0) upload(count);
  for (long i = 0; i < count && strcmp(argv[1], "hold") == 0; i++) allocate(256);
  for (long i = 0; i < count && strcmp(argv[1], "churn") == 0; i++) check(aclrtFree(allocate(256)));

  FILE *status = fopen("/proc/self/status", "r");
  for (int c = 0; status && (c = getc(status)) != EOF;) putchar(c);
  return status ? fclose(status) : 1;
}
