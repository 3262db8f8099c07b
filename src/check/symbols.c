#include "check/symbols.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/modules.h"

void fh_copy_printable(char *to, size_t room, const char *text) {
  size_t length = strnlen(text, room - 1);
  while (length > 0 && (text[length] & 0xC0) == 0x80) length--;  // to the start of a character
  for (size_t i = 0; i < length; i++) to[i] = iscntrl((unsigned char)text[i]) ? '?' : text[i];
  to[length] = '\0';
}

typedef struct {
  fh_party *party;
  uintptr_t pc;
  fh_frame frame;  // what is known so far
  fh_module module;
} lookup;

static bool is_like(const char *text, const char *pattern) {
  return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static fh_frame_role role_of(const char *module, bool is_under_python) {
  static const char system[] =
      "*/@(libc|libm|libpthread|libstdc++|libgcc_s|libfoothill|ld-linux*).so*";
  static const char interpreter[] =
      "@(|*/libpython3*|*/libffi*|*/lib-dynload/*|*-packages/@(torch|torch_npu|numpy)/*)";
  if (is_like(module, system) || (is_under_python && is_like(module, interpreter))) {
    return FH_PLUMBING;
  }
  return is_like(module, "*-packages/*") ? FH_LIBRARY : FH_OWN;
}

static void add_frame(lookup *found) {
  fh_party *party = found->party;
  if (party->depth == FH_MAX_FRAMES) return;
  fh_frame *added = &party->frames[party->depth++];
  *added = found->frame;
  if (added->role == FH_OWN && is_like(added->file, "/usr/@(include|lib/gcc|lib/llvm*|bin/..)/*")) {
    added->role = FH_LIBRARY;  // inlined from a system header
  }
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

// A relative path starts from where the compiler ran. That is usually a folder above its output.
static void find_folder(fh_frame *frame, const char *module) {
  frame->folder[0] = '\0';
  char *folder =
      frame->file[0] != '/' && module ? realpath(*module ? module : "/proc/self/exe", NULL) : NULL;
  for (char *slash; folder && !frame->folder[0] && (slash = strrchr(folder, '/'));) {
    *slash = '\0';
    char path[sizeof frame->folder + sizeof frame->file];
    snprintf(path, sizeof path, "%s/%s", folder, frame->file);
    if (access(path, F_OK) == 0) fh_copy_printable(frame->folder, sizeof frame->folder, folder);
  }
  free(folder);
}

// Called for each function that is inlined at the address, then for the one that holds them.
static int on_line(void *argument, uintptr_t pc, const char *file, int line, const char *symbol) {
  (void)pc;
  lookup *found = argument;
  if (!file) return 0;
  if (symbol) set_function(&found->frame, symbol);
  fh_copy_printable(found->frame.file, sizeof found->frame.file, file);
  found->frame.line = line;
  find_folder(&found->frame, found->module.path);
  add_frame(found);
  return 0;
}

static void add_source_frames(lookup *found) {
  // A state knows only the modules that were loaded when it was first used.
  static struct backtrace_state *state;
  static unsigned long long modules_loaded;
  if (modules_loaded != found->module.loads) {
    modules_loaded = found->module.loads;
    state = backtrace_create_state("/proc/self/exe", 0, ignore_error, NULL);
  }
  if (!state) return;
  backtrace_syminfo(state, found->pc, on_symbol, ignore_error, found);
  backtrace_pcinfo(state, found->pc, on_line, ignore_error, found);
}
#else
static void add_source_frames(lookup *found) { (void)found; }
#endif

// Names take seconds to read in a process that has PyTorch, so the client's frames go without.
static void add_native_frames(const fh_stack *stack, fh_party *party) {
  for (int i = 0; i < stack->depth; i++) {
    const fh_module module = fh_module_at(stack->pcs[i]);
    lookup found = {party, stack->pcs[i], .module = module};
    if (module.path) {
      fh_copy_printable(found.frame.module, sizeof found.frame.module,
                        *module.path ? basename(module.path) : program_invocation_short_name);
      found.frame.offset = module.offset;
      found.frame.role = role_of(module.path, stack->python);
    }
    if (!stack->is_clients || found.frame.role != FH_PLUMBING) add_source_frames(&found);
    if (!found.frame.file[0]) add_frame(&found);
    if (strcmp(found.frame.function, "main") == 0) return;
  }
  party->is_cut = stack->is_cut;
}

void fh_stack_describe(const fh_stack *stack, fh_party *party) {
  party->depth = 0;
  party->is_cut = false;
  if (stack) add_native_frames(stack, party);
  if (!stack || !stack->python) return;
  for (int i = 0; i < stack->python->depth; i++) {
    party->frames[party->depth++] = *stack->python->frames[i];
  }
  party->is_cut = stack->python->is_cut;
  if (stack->is_borrowed) {
    const size_t length = strlen(party->label);
    snprintf(party->label + length, sizeof party->label - length,
             "%son a thread of torch_npu's, such as the backward pass, after the call",
             length ? " " : "");
  }
}

fh_text fh_stack_line(const fh_stack *stack) {
  static fh_party party;
  fh_stack_describe(stack, &party);
  const fh_frame *frame = fh_location_of(&party);
  fh_text line = {""};
  if (frame && frame->file[0]) {
    snprintf(line.text, sizeof line.text, "%.140s:%d", basename(frame->file), frame->line);
  } else if (frame) {
    snprintf(line.text, sizeof line.text, "%s+%#" PRIx64, frame->module, frame->offset);
  }
  return line;
}
