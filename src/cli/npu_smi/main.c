// npu-smi info, for the build scripts that ask it for the chip. They take the third word of line 7,
// or the first row that begins with a number.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "cli/command.h"
#include "foothill/foothill.h"

static const char rule[] = "+------+------------------+--------+----------+--------------+";

static void check(aclError status) {
  if (status != ACL_SUCCESS) errx(FH_EXIT_TROUBLE, "%s", aclGetRecentErrMsg());
}

static void print_device(int32_t device, const char *chip, const char *kind) {
  size_t available = 0, total = 0;
  check(aclrtSetDevice(device));
  check(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
  check(aclrtResetDevice(device));
  printf("| %-6d %-16s | %-6s | %-8s | %12zu |\n%s\n", device, chip, "OK", kind, total >> 20, rule);
}

int main(int argc, char **argv) {
  if (argc != 2 || strcmp(argv[1], "info") != 0) {
    errx(FH_EXIT_TROUBLE, "this is Foothill's stand-in, which answers only `npu-smi info`");
  }
  foothillInfo info;
  uint32_t devices = 0;
  if (aclInit(NULL) != ACL_SUCCESS) return FH_EXIT_TROUBLE;  // it has said why
  check(foothillGetInfo(&info));
  check(aclrtGetDeviceCount(&devices));
  printf("%s\n| npu-smi of Foothill %-40s |\n", rule, foothillGetVersion());
  printf("| %-60s |\n%s\n", "These devices are emulated: there is no Ascend hardware.", rule);
  printf("| NPU    Name             | Health | Runs on  | Memory (MiB) |\n%s\n", rule);
  for (int32_t device = 0; device < (int32_t)devices; device++) {
    print_device(device, aclrtGetSocName() + strlen("Ascend"), info.device);
  }
  check(aclFinalize());
  return EXIT_SUCCESS;
}
