#include "device/cpu/isa.h"
#include "device/cpu/simd/simd.h"

typedef vi32 lanes;
typedef vi32 mask;
typedef vu32 wrapping;

#define MAP_TABLE FH_TARGETED(fh_map_i32)
#include "device/cpu/map/kernels/integer.h"
