// Finds the names that a file mentions: an ELF file's symbols, or the words of source code.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum fh_mention {
  FH_MENTION_CALL,         // A function is imported or called, or a string is just its name.
  FH_MENTION_USE,          // Any other use: as a type, a constant or a pointer to a function.
  FH_MENTION_DEFINITION,   // Of a function, a macro, a type or a variable.
  FH_MENTION_INCLUDE,      // The name is the path of an included header.
  FH_MENTION_SCOPE,        // A C++ namespace.
  FH_MENTION_IMPORT,       // A Python package.
  FH_MENTION_TORCH_NPU,    // An attribute of that package.
  FH_MENTION_ATTRIBUTE,    // An attribute of anything else.
  FH_MENTION_PYTHON_NAME,  // Any other word of Python.
} fh_mention;

// The name is not terminated, and lasts only for the call.
typedef void fh_mention_handler(const char *name, size_t length, fh_mention mention);

// False if the bytes are not a well-formed 64-bit little-endian ELF file with a section table.
bool fh_scan_elf(const char *bytes, size_t size, fh_mention_handler *handler);

void fh_scan_source(const char *source, size_t size, fh_mention_handler *handler);
void fh_scan_python(const char *source, size_t size, fh_mention_handler *handler);
