// The program or library that an address lies in. This needs no lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *path;  // empty for the program, and null if the address is in none
  uint64_t offset;
  unsigned long long loads;  // changes when any module is loaded
} fh_module;

fh_module fh_module_at(uintptr_t address);

// Whether it is torch_npu, whose own calls are no fault of the program's.
bool fh_is_client(fh_module module);
