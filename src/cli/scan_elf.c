#include <elf.h>
#include <stdint.h>
#include <string.h>

#include "cli/scan.h"

typedef struct {
  const char *bytes;
  size_t size;
  Elf64_Ehdr header;
} elf_file;

static bool holds(const elf_file *file, uint64_t offset, uint64_t length) {
  return offset <= file->size && length <= file->size - offset;
}

static bool read_section(const elf_file *file, size_t index, Elf64_Shdr *section) {
  if (index >= file->header.e_shnum) return false;
  memcpy(section, file->bytes + file->header.e_shoff + index * sizeof *section, sizeof *section);
  return section->sh_type == SHT_NOBITS || holds(file, section->sh_offset, section->sh_size);
}

static bool scan_symbols(const elf_file *file, const Elf64_Shdr *table,
                         fh_mention_handler *handler) {
  Elf64_Shdr strings;
  if (!read_section(file, table->sh_link, &strings) || strings.sh_type != SHT_STRTAB) return false;
  Elf64_Sym symbol;
  for (size_t i = 0; i < table->sh_size / sizeof symbol; i++) {
    memcpy(&symbol, file->bytes + table->sh_offset + i * sizeof symbol, sizeof symbol);
    if (symbol.st_name >= strings.sh_size) return false;
    const char *name = file->bytes + strings.sh_offset + symbol.st_name;
    if (symbol.st_shndx != SHN_UNDEF) continue;
    handler(name, strnlen(name, strings.sh_size - symbol.st_name), FH_MENTION_CALL);
  }
  return true;
}

bool fh_scan_elf(const char *bytes, size_t size, fh_mention_handler *handler) {
  elf_file file = {.bytes = bytes, .size = size};
  if (!holds(&file, 0, sizeof file.header)) return false;
  memcpy(&file.header, bytes, sizeof file.header);
  if (file.header.e_ident[EI_CLASS] != ELFCLASS64 || file.header.e_ident[EI_DATA] != ELFDATA2LSB ||
      file.header.e_shnum == 0 ||
      !holds(&file, file.header.e_shoff, file.header.e_shnum * sizeof(Elf64_Shdr))) {
    return false;
  }
  uint32_t wanted = file.header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM;
  for (size_t i = 0; i < file.header.e_shnum; i++) {
    Elf64_Shdr section;
    if (!read_section(&file, i, &section)) return false;
    if (section.sh_type == wanted && !scan_symbols(&file, &section, handler)) return false;
  }
  return true;
}
