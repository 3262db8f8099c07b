// Names for a stack's addresses. A build without libbacktrace gives modules and offsets alone.
#pragma once

#include "base/dtype.h"
#include "check/stack.h"

void fh_stack_describe(const fh_stack *stack, fh_party *party);

// "train.c:12", where a finding would be placed.
fh_text fh_stack_line(const fh_stack *stack);

// Copies text that came from the program, without its control characters.
void fh_copy_printable(char *to, size_t room, const char *text);
