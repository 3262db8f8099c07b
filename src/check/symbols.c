#include "check/symbols.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fh_copy_printable(char *to, size_t room, const char *text) {
  for (; *text && room > 1; text++, room--) *to++ = iscntrl((unsigned char)*text) ? '?' : *text;
  *to = '\0';
}

typedef struct {
  fh_party *party;
  uintptr_t pc;
  fh_frame frame;  // what is known so far
  unsigned long long modules_loaded;
} lookup;

static int find_module(struct dl_phdr_info *module, size_t size, void *argument) {
  (void)size;
  lookup *wanted = argument;
  wanted->modules_loaded = module->dlpi_adds;
  const uintptr_t offset = wanted->pc - module->dlpi_addr;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
    fh_copy_printable(
        wanted->frame.module, sizeof wanted->frame.module,
        *module->dlpi_name ? basename(module->dlpi_name) : program_invocation_short_name);
    wanted->frame.offset = offset;
    return 1;
  }
  return 0;
}

static void add_frame(lookup *found) {
  fh_party *party = found->party;
  if (party->depth < FH_MAX_FRAMES) party->frames[party->depth++] = found->frame;
}

#ifdef FH_BACKTRACE_HEADER
#include FH_BACKTRACE_HEADER

// Cuts "name(parameters) const" down to "name".
static void drop_parameters(char *name) {
  char *end = strrchr(name, ')');
  for (int depth = 0; end && end > name; end--) {
    depth += (*end == ')') - (*end == '(');
    if (depth > 0) continue;
    *end = '\0';
    return;
  }
}

// A program that has C++ names has the C++ runtime too, though perhaps not in the global scope.
static char *demangled(const char *symbol) {
  if (strncmp(symbol, "_Z", 2) != 0) return NULL;
  void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
  *(void **)&demangle = dlsym(runtime ? runtime : RTLD_DEFAULT, "__cxa_demangle");
  char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
  if (runtime) dlclose(runtime);
  return name;
}

static void set_function(fh_frame *frame, const char *symbol) {
  char *name = demangled(symbol);
  if (name) drop_parameters(name);
  fh_copy_printable(frame->function, sizeof frame->function, name ? name : symbol);
  free(name);
}

static void ignore_error(void *argument, const char *message, int code) {
  (void)argument, (void)message, (void)code;
}

static void on_symbol(void *argument, uintptr_t pc, const char *symbol, uintptr_t value,
                      uintptr_t size) {
  (void)pc, (void)value, (void)size;
  if (symbol) set_function(&((lookup *)argument)->frame, symbol);
}

// Called for each function that is inlined at the address, then for the one that holds them.
static int on_line(void *argument, uintptr_t pc, const char *file, int line, const char *symbol) {
  (void)pc;
  lookup *found = argument;
  if (!file) return 0;
  if (symbol) set_function(&found->frame, symbol);
  fh_copy_printable(found->frame.file, sizeof found->frame.file, file);
  found->frame.line = line;
  add_frame(found);
  return 0;
}

static void add_source_frames(lookup *found) {
  // A state knows only the modules that were loaded when it was first used.
  static struct backtrace_state *state;
  static unsigned long long modules_loaded;
  if (modules_loaded != found->modules_loaded) {
    modules_loaded = found->modules_loaded;
    state = backtrace_create_state("/proc/self/exe", 0, ignore_error, NULL);
  }
  if (!state) return;
  backtrace_syminfo(state, found->pc, on_symbol, ignore_error, found);
  backtrace_pcinfo(state, found->pc, on_line, ignore_error, found);
}
#else
static void add_source_frames(lookup *found) { (void)found; }
#endif

void fh_stack_describe(const fh_stack *stack, fh_party *party) {
  party->depth = 0;
  for (int i = 0; stack && i < stack->depth; i++) {
    lookup found = {.party = party, .pc = stack->pcs[i]};
    dl_iterate_phdr(find_module, &found);
    add_source_frames(&found);
    if (!found.frame.file[0]) add_frame(&found);
    if (strcmp(found.frame.function, "main") == 0) return;
  }
}

fh_text fh_stack_line(const fh_stack *stack) {
  static fh_party party;
  fh_stack_describe(stack, &party);
  const fh_frame *frame = &party.frames[0];
  fh_text line = {""};
  if (party.depth > 0 && frame->file[0]) {
    snprintf(line.text, sizeof line.text, "%.140s:%d", basename(frame->file), frame->line);
  } else if (party.depth > 0) {
    snprintf(line.text, sizeof line.text, "%s+%#" PRIx64, frame->module, frame->offset);
  }
  return line;
}
