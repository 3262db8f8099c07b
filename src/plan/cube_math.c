// The rules are those of aclnnAddbmm's API page, except where a comment names another source.
#include "plan/cube_math.h"

#include "plan/convert.h"
#include "plan/cube_math.ops.h"
#include "plan/expect.h"

enum {
  HF32_CUBES = FH_CHIP_A2 | FH_CHIP_A3,
  // Their matrix units have no FP32. For the 310B, PaddlePaddle's issue 70866 quotes the error.
  FP16_CUBES = FH_CHIP_910 | FH_CHIP_310P | FH_CHIP_310B,
  WITHOUT_HF32 = FH_CHIP_910 | FH_CHIP_310P,
};

// What the floating inputs promote to; BOOL if there are none.
static fh_dtype input_dtype(const fh_call *call) {
  fh_dtype dtype = ACL_BOOL;
  for (int i = 0; i < call->plan->slot_count; i++) {
    const fh_slot *slot = &call->plan->slots[i];
    if ((call->op->parameters[slot->parameter].role & FH_IN) &&
        fh_dtype_in(slot->view.dtype, FH_REALS)) {
      dtype = fh_promote(dtype, slot->view.dtype);
    }
  }
  return dtype;
}

static bool chip_refuses(const fh_call *call, int type, fh_dtype dtype) {
  if (type == FH_CUBE_USE_HF32) return fh_on_chip(call, WITHOUT_HF32);
  if (type == FH_CUBE_USE_FP16) return dtype == ACL_BF16 && fh_on_chip(call, HF32_CUBES);
  return !fh_cube_math_may_round(type) && dtype == ACL_FLOAT && fh_on_chip(call, FP16_CUBES);
}

static fh_gemm_rounding rounding_of_floats(fh_call *call, int type) {
  if (!fh_cube_math_may_round(type)) return FH_GEMM_EXACT;
  if (type == FH_CUBE_USE_FP16) return FH_GEMM_ROUND_TO_FP16;
  if (fh_on_chip(call, HF32_CUBES)) return FH_GEMM_ROUND_TO_HF32;
  if (type != FH_CUBE_USE_HF32 && fh_on_chip(call, FP16_CUBES)) return FH_GEMM_ROUND_TO_FP16;
  fh_remark(call, FH_REMARK_CHIP_UNKNOWN,
            "what %s does with FLOAT inputs and cubeMathType %d is not known; nothing is rounded",
            call->chip->name, type);
  return FH_GEMM_EXACT;
}

int8_t fh_bind_convolution_math(fh_call *call, const char *name, int8_t type) {
  fh_expect_range(call, name, type, FH_CUBE_KEEP_DTYPE, FH_CUBE_LAST);
  if (!call->chip->family || !fh_call_ok(call)) return type;
  const fh_dtype dtype = input_dtype(call);
  if (chip_refuses(call, type, dtype)) {
    fh_refuse_on_chip(call, "%s %d is not supported for %s inputs", name, type,
                      fh_dtype_name(dtype));
  } else if (dtype == ACL_FLOAT) {
    call->rounding = rounding_of_floats(call, type);
  }
  return type;
}

// torch_npu asks for HFLOAT32 whatever the dtype: in convolutions by default, so the chips must
// accept that, and in products if the user allows HFLOAT32, though the page refuses it.
int8_t fh_bind_product_math(fh_call *call, const char *name, int8_t type) {
  fh_bind_convolution_math(call, name, type);
  if (type == FH_CUBE_USE_HF32 && fh_on_chip(call, HF32_CUBES) && fh_call_ok(call) &&
      input_dtype(call) != ACL_FLOAT) {
    fh_remark(call, FH_REMARK_CHIP_DOUBTFUL,
              "on %s, aclnnAddbmm's API page allows %s %d for FLOAT inputs alone", call->chip->name,
              name, type);
  }
  return type;
}

void fh_round_factor(fh_call *call, fh_view *factor) {
  if (call->rounding == FH_GEMM_ROUND_TO_FP16) {
    const fh_view half = fh_emit_as(call, factor, ACL_FLOAT16);
    if (fh_call_ok(call)) *factor = fh_emit_as(call, &half, factor->dtype);
  } else if (call->rounding == FH_GEMM_ROUND_TO_HF32 && factor->dtype == ACL_FLOAT) {
    const fh_view rounded = fh_add_temporary(call, ACL_FLOAT, factor->rank, factor->shape);
    fh_emit_round_to_hf32(call, factor, &rounded);
    if (fh_call_ok(call)) *factor = rounded;
  }
}
