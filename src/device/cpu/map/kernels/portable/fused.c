// The portable target interprets every formula: its fused kernels would take the longest to build.
#include "device/cpu/isa.h"
#include "device/cpu/map/kernels/map.h"

const fh_fused_kernels FH_TARGETED(fh_map_fused) = {NULL};
