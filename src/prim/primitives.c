#include "prim/attention.h"
#include "prim/gemm.h"
#include "prim/grouped.h"
#include "prim/indexing.h"
#include "prim/mask.h"
#include "prim/solve.h"
#include "prim/sparse_gemm.h"
#include "prim/splice.h"

const fh_primitive fh_primitives[FH_PRIM_COUNT] = {
#define FH_PRIMITIVE(id, lower_case, ...) [FH_PRIM_##id] = {.name = #lower_case, __VA_ARGS__},
#include "prim/primitives.def"
};
