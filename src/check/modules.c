#include "check/modules.h"

#include <link.h>
#include <string.h>

static int visit(struct dl_phdr_info *loaded, size_t size, void *argument) {
  (void)size;
  fh_module *wanted = argument;
  wanted->loads = loaded->dlpi_adds;
  const uintptr_t offset = wanted->offset - loaded->dlpi_addr;
  for (int i = 0; i < loaded->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
    wanted->path = loaded->dlpi_name;
    wanted->offset = offset;
    return 1;
  }
  return 0;
}

fh_module fh_module_at(uintptr_t address) {
  fh_module module = {.offset = address};
  dl_iterate_phdr(visit, &module);
  return module;
}

bool fh_is_client(fh_module module) {
  return module.path && strcmp(basename(module.path), "libtorch_npu.so") == 0;
}
