#include "device/cpu/isa.h"
#include "device/cpu/simd/simd.h"

typedef vi64 lanes;
typedef vi64 mask;
typedef vu64 wrapping;

#define MAP_TABLE FH_TARGETED(fh_map_i64)
#include "device/cpu/map/kernels/integer.h"
