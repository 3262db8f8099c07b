// The CUDA source of a map's kernel, which is named `map` and takes a MapArguments.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "device/cuda/core.h"

extern "C" {
#include "prim/map.h"
}

namespace fh {

// What a kernel is specialised for. The plain one knows only its program.
struct MapForm {
  struct Operand {
    fh_dtype dtype;
    bool repeats;  // along the innermost axis

    bool operator<(const Operand &other) const {
      return std::tie(dtype, repeats) < std::tie(other.dtype, other.repeats);
    }
  };

  const fh_map_program *program;
  std::vector<Operand> operands;  // none in the plain form
  int lanes = 1;                  // elements for a thread
  bool is_flat = false;

  bool operator<(const MapForm &other) const {
    return std::tie(program, operands, lanes, is_flat) <
           std::tie(other.program, other.operands, other.lanes, other.is_flat);
  }
};

std::string map_source(const MapForm &form);

}  // namespace fh
