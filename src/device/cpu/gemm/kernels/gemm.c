// The matrix product's FP32 engine, which takes every dtype, and its form for INT8.
#include "device/cpu/gemm/kernels/pack.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/accumulate.h"

SIMD_INLINE vf32 load_values(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                             int64_t length) {
  (void)run_stride, (void)runs;
  return load_widened(dtype, from, length);
}

DEFINE_PACKERS(f32, ACL_FLOAT, load_values, 1, VF32_LANES)
DEFINE_PACKERS(f16, ACL_FLOAT16, load_values, 1, VF32_LANES)
DEFINE_PACKERS(bf16, ACL_BF16, load_values, 1, VF32_LANES)
DEFINE_PACKERS(e4m3, ACL_FLOAT8_E4M3FN, load_values, 1, VF32_LANES)
DEFINE_PACKERS(e5m2, ACL_FLOAT8_E5M2, load_values, 1, VF32_LANES)

static void multiply(fh_gemm_strip *strip) { multiply_strip(strip, vf32_accumulate); }

const fh_gemm_engine FH_TARGETED(fh_gemm_fp32_engine) = {
    .lanes = VF32_LANES,
    .panel_columns = PANEL_COLUMNS,
    .word_elements = 1,
    .word_dtype = ACL_FLOAT,
    .multiply = multiply,
    .pack =
        {
            [ACL_FLOAT] = PACKERS(f32, f32),
            [ACL_FLOAT16] = PACKERS(f16, f16),
            [ACL_BF16] = PACKERS(bf16, bf16),
            [ACL_FLOAT8_E4M3FN] = PACKERS(e4m3, e4m3),
            [ACL_FLOAT8_E5M2] = PACKERS(e5m2, e5m2),
        },
};

DEFINE_PACKERS(i8, ACL_INT8, load_values, 1, VF32_LANES)

// A chunk has few enough terms for FP32 to sum them exactly.
SIMD_INLINE vf32 join_as_integers(const float *at, vf32 sum, bool accumulates) {
  return join_integers(at, (vf32)vi32_from_f32(sum), accumulates);
}

static void multiply_integers(fh_gemm_strip *strip) {
  multiply_and_join(strip, vf32_accumulate, join_as_integers);
}

const fh_gemm_engine FH_TARGETED(fh_gemm_int8_engine) = {
    .lanes = VF32_LANES,
    .panel_columns = PANEL_COLUMNS,
    .word_elements = 1,
    .word_dtype = ACL_FLOAT,
    .multiply = multiply_integers,
    .pack = {[ACL_INT8] = PACKERS(i8, i8)},
};
