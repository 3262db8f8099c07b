// The public view of the catalogue.
#include "plan/catalogue.h"

#include "base/status.h"
#include "tensor/view.h"

size_t foothillGetOperatorCount(void) { return fh_catalogue_length; }

static int32_t count_parameters(const fh_operator *op) {
  int32_t count = 0;
  while (op->parameters[count].name) count++;
  return count;
}

typedef struct {
  fh_chips having, lacking;
  int32_t rule_count;
} chip_summary;

static chip_summary summarise_rules(const fh_operator *op) {
  chip_summary summary = {0};
  for (const fh_chip_rule *rule = op->rules; rule->chips; rule++, summary.rule_count++) {
    if (fh_rule_vouches(rule)) summary.having |= rule->chips;
    if (rule->kind == FH_RULE_LACKS) summary.lacking |= rule->chips;
  }
  summary.having &= ~summary.lacking;
  return summary;
}

static const fh_operator *find_operator(const char *call, size_t index, const void *info) {
  if (!info) {
    fh_fail(ACL_ERROR_INVALID_PARAM, call, "info is a null pointer");
  } else if (index >= foothillGetOperatorCount()) {
    fh_fail(ACL_ERROR_INVALID_PARAM, call, "index is %zu, but there are %zu operators", index,
            foothillGetOperatorCount());
  } else {
    return fh_catalogue[index].op;
  }
  return NULL;
}

aclError foothillGetOperatorInfo(size_t index, foothillOperatorInfo *info) {
  const fh_operator *op = find_operator(__func__, index, info);
  if (!op) return fh_last_error();
  *info = (foothillOperatorInfo){op->name, fh_catalogue[index].source, summarise_rules(op).having,
                                 count_parameters(op)};
  return ACL_SUCCESS;
}

aclError foothillGetOperatorDetails(size_t index, foothillOperatorDetails *info) {
  const fh_operator *op = find_operator(__func__, index, info);
  if (!op) return fh_last_error();
  const chip_summary summary = summarise_rules(op);
  *info = fh_catalogue[index].details;
  info->lackingChips = summary.lacking;
  info->chipRuleCount = summary.rule_count;
  return ACL_SUCCESS;
}

aclError foothillGetChipRule(size_t index, size_t rule, foothillChipRule *info) {
  const fh_operator *op = find_operator(__func__, index, info);
  if (!op) return fh_last_error();
  const int32_t count = summarise_rules(op).rule_count;
  if (rule >= (size_t)count) {
    return fh_fail(ACL_ERROR_INVALID_PARAM, __func__, "rule is %zu, but %s has %d", rule, op->name,
                   count);
  }
  const fh_chip_rule *found = &op->rules[rule];
  *info = (foothillChipRule){found->text, found->source, found->chips, found->refuses};
  return ACL_SUCCESS;
}

aclError foothillGetParameterInfo(size_t index, size_t parameter, foothillParameterInfo *info) {
  const fh_operator *op = find_operator(__func__, index, info);
  if (!op) return fh_last_error();
  if (parameter >= (size_t)count_parameters(op)) {
    return fh_fail(ACL_ERROR_INVALID_PARAM, __func__, "parameter is %zu, but %s has %d", parameter,
                   op->name, count_parameters(op));
  }
  const fh_parameter *p = &op->parameters[parameter];
  *info = (foothillParameterInfo){
      .name = p->name,
      .dtypes = p->dtypes,
      .minRank = p->ranks ? __builtin_ctz(p->ranks) : 0,
      .maxRank = p->ranks ? 31 - __builtin_clz(p->ranks) : FH_MAX_RANK,
      .isInput = p->role & FH_IN,
      .isOutput = p->role & FH_OUT,
      .isOptional = p->role & (FH_OPTIONAL | FH_REFUSED),
      .isList = p->role & FH_LIST,
  };
  return ACL_SUCCESS;
}

const char *foothillGetChipFamilyName(uint32_t family) { return fh_chip_family_name(family); }

const char *foothillGetDataTypeName(aclDataType dataType) {
  return fh_dtype_is_valid(dataType) ? fh_dtype_name(dataType) : NULL;
}
