// Gives check_kernels.py the source for any of the library's programs, which it finds by name.
#include "device/cuda/map_source.h"

extern "C" const char *plain_source(const fh_map_program *program) {
  static std::string source;
  source = fh::map_source({program});
  return source.c_str();
}
