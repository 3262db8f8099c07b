#include "cli/needs.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "cli/text.h"
#include "cli/toolkit.h"

const char *const fh_need_names[] = {"", "function", "name", "header", "component", "torch_npu"};

static const char ascend_c[] = "Ascend C", atb[] = "ATB", graph_engine[] = "the graph engine";
static const char driver[] = "the driver's own API", profiler[] = "the profiler";
static const char function_pattern[] =
    "@(acl?(rt|nn|mdl|op|prof|tdt|dvpp|vdec|venc|blas|sys|grph|fv)|Hccl)[A-Z]*";

// The first that fits counts.
static const struct {
  fh_mention mention;
  fh_need need;
  const char *pattern, *component;
} rules[] = {
    {FH_MENTION_CALL, FH_NEEDS_FUNCTION, function_pattern},
    {FH_MENTION_CALL, FH_NEEDS_FUNCTION,
     "rt@(Kernel|DevBinary|Function|Malloc|Free|Memcpy|Stream|[GS]etDevice|GetC2c)*"},
    {FH_MENTION_CALL, FH_NEEDS_COMPONENT, "dcmi?(v2)_*", driver},
    {FH_MENTION_CALL, FH_NEEDS_COMPONENT, "mstx[A-Z]*", profiler},
    {FH_MENTION_CALL, FH_NEEDS_COMPONENT, "@(_ZN?(K)7AscendC*|ACLRT_LAUNCH_KERNEL|aclrtlaunch_*)",
     ascend_c},
    {FH_MENTION_CALL, FH_NEEDS_COMPONENT, "_ZN?(K)3atb*", atb},
    {FH_MENTION_CALL, FH_NEEDS_COMPONENT, "_ZN?(K)@(2ge|4gert)*", graph_engine},
    {FH_MENTION_USE, FH_NEEDS_NAME, function_pattern},
    {FH_MENTION_USE, FH_NEEDS_NAME, "@(ACL|ACLNN|HCCL)_[A-Z0-9]*"},
    {FH_MENTION_USE, FH_NEEDS_COMPONENT, "@(__aicore__|__gm__|GM_ADDR|AscendC)", ascend_c},
    {FH_MENTION_SCOPE, FH_NEEDS_NAME, function_pattern},
    {FH_MENTION_SCOPE, FH_NEEDS_COMPONENT, "AscendC", ascend_c},
    {FH_MENTION_SCOPE, FH_NEEDS_COMPONENT, "atb", atb},
    {FH_MENTION_SCOPE, FH_NEEDS_COMPONENT, "@(ge|gert)", graph_engine},
    {FH_MENTION_INCLUDE, FH_NEEDS_COMPONENT, "@(kernel_operator*|kernel_tiling/*|aclrtlaunch_*).h",
     ascend_c},
    {FH_MENTION_INCLUDE, FH_NEEDS_COMPONENT, "atb?(_speed)/*.h", atb},
    {FH_MENTION_INCLUDE, FH_NEEDS_COMPONENT, "@(ge/*|ge_api*|exe_graph/*).h", graph_engine},
    {FH_MENTION_INCLUDE, FH_NEEDS_COMPONENT, "dcmi_interface_api.h", driver},
    {FH_MENTION_INCLUDE, FH_NEEDS_COMPONENT, "mstx/*.h", profiler},
    {FH_MENTION_INCLUDE, FH_NEEDS_HEADER,
     "@(@(acl|aclnn|aclnnop|aclnn_kernels|acldvppop|hccl|opdev|register|tiling|experiment)/*|"
     "graph/@(graph|operator*|tensor|types)|runtime/"
     "rt*|acl?(_rt|_base|_mdl|_op|_prof)|aclnn_*|hccl).h?(pp)"},
    {FH_MENTION_IMPORT, FH_NEEDS_COMPONENT, "@(acl|acllite|aclruntime|ais_bench)",
     "the acl Python package"},
    {FH_MENTION_IMPORT, FH_NEEDS_COMPONENT, "@(tbe|te|asc)", ascend_c},
    {FH_MENTION_IMPORT, FH_NEEDS_COMPONENT, "@(torch_atb|atb_llm|atb_speed)", atb},
    {FH_MENTION_IMPORT, FH_NEEDS_COMPONENT, "@(torchair|npu_bridge|npu_device)", graph_engine},
    {FH_MENTION_ATTRIBUTE, FH_NEEDS_FUNCTION, "@(acl@(rt|nn|mdl|op|prof|tdt|dvpp)|Hccl)[A-Z]*"},
    {FH_MENTION_TORCH_NPU, FH_NEEDS_COMPONENT, "torchair", graph_engine},
    {FH_MENTION_TORCH_NPU, FH_NEEDS_TORCH_NPU, "npu_*"},
    {FH_MENTION_TORCH_NPU, FH_NEEDS_COMPONENT,
     "@(_npu_@(paged|flash|reshape_and|rotary|group_topk|matmul_add|multi_head|quant)*|atb)", atb},
};

// The aclnn operators that one of torch_npu's functions chooses among, or null.
static const char *operators_for(const char *function) {
  static const struct {
    const char *function, *operators;
  } calls[] = {
#include "cli/torch_npu_calls.def"
  };
  for (size_t i = 0; i < FH_COUNT_OF(calls); i++) {
    if (strcmp(calls[i].function, function) == 0) return calls[i].operators;
  }
  return NULL;
}

// A header may be named by its path in an installed toolkit, or in a copy of one.
static const char *below_include_folder(const char *path) {
  static const char *const folders[] = {"/include/", "/inc/"};
  for (size_t i = 0; i < FH_COUNT_OF(folders); i++) {
    const char *found = strstr(path, folders[i]);
    if (found) path = found + strlen(folders[i]);
  }
  return path;
}

fh_need fh_need_for(const char **name, fh_mention mention) {
  if (mention == FH_MENTION_DEFINITION) mention = FH_MENTION_USE;
  if (mention == FH_MENTION_INCLUDE) *name = below_include_folder(*name);
  // However it was reached: as a tensor's method, through an alias, or after `import *`.
  const bool is_python = mention == FH_MENTION_ATTRIBUTE || mention == FH_MENTION_PYTHON_NAME;
  if (is_python && strncmp(*name, "npu_", 4) == 0 && operators_for(*name))
    return FH_NEEDS_TORCH_NPU;
  for (size_t i = 0; i < FH_COUNT_OF(rules); i++) {
    if (rules[i].mention != mention || fnmatch(rules[i].pattern, *name, FNM_EXTMATCH) != 0)
      continue;
    if (rules[i].component) *name = rules[i].component;
    return rules[i].need;
  }
  return FH_NEEDS_NOTHING;
}

const char *fh_component_of_file(const char *path) {
  if (fnmatch("*.@(asc|cce)", path, FNM_EXTMATCH) == 0) return ascend_c;
  return fnmatch("*.@(om|air)", path, FNM_EXTMATCH) == 0 ? graph_engine : NULL;
}

bool fh_is_exported(const char *name) { return dlsym(RTLD_DEFAULT, name) != NULL; }

// A build may have put any of these folders on its search path.
bool fh_has_header(const char *name) {
  static const char *const folders[] = {"", "acl", "aclnn", "aclnnop", "hccl"};
  bool exists = false;
  for (size_t i = 0; i < FH_COUNT_OF(folders) && !exists; i++) {
    char *path = fh_format("%s/include/%s/%s", fh_toolkit_root(), folders[i], name);
    exists = access(path, F_OK) == 0;
    free(path);
  }
  return exists;
}

bool fh_serves_torch_npu(const char *function) {
  const char *operators = operators_for(function);
  if (!operators || !*operators) return operators != NULL;
  for (const char *next = operators; *next; next += strspn(next, " ")) {
    const int length = (int)strcspn(next, " ");
    char symbol[128];
    snprintf(symbol, sizeof symbol, "aclnn%.*s", length, next);
    if (fh_is_exported(symbol)) return true;
    next += length;
  }
  return false;
}
