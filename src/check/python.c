// Clients call the library with the GIL released, and taking it here could deadlock. But a thread's
// own frames stand still while it is in a call, so they are read in place, by each version's
// layout, and only functions that touch no state of the interpreter's are called.
#include "check/python.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "base/arith.h"
#include "check/options.h"
#include "check/table.h"

enum { MOST_WALKED = 1024, MOST_LEADING_LIBRARY_FRAMES = 4, NONE = -1 };

// Byte offsets, from each version's headers.
typedef struct {
  const char *version;
  int thread_frame, c_frame_frame;  // before 3.13 the thread reaches its frame through a _PyCFrame
  int frame_previous, frame_code, frame_instruction;
  int code_file, code_name, code_first_line;
  int code_instructions;  // NONE where a frame has an instruction's index, and not its address
} layout;

static const layout layouts[] = {
    {"3.10.", 24, NONE, 24, 32, 96, 104, 112, 40, NONE},
    {"3.11.", 56, 8, 48, 32, 56, 112, 120, 72, 184},
    {"3.12.", 56, 0, 8, 0, 56, 112, 120, 68, 192},
    {"3.13.", 72, NONE, 8, 0, 56, 112, 120, 68, 200},
};

static struct {
  const layout *layout;  // null if there is no Python that can be read
  int (*is_initialized)(void);
  const char *(*this_thread)(void);
  int (*line_at)(const void *code, int offset);
  ssize_t (*length_of)(const void *string);
  uint32_t (*character_at)(const void *string, ssize_t index);
  const void *code_type;
} python;

static fh_table places, stacks;

// As the library loads: a look-up may wait for the loader, so it cannot be made under our lock.
__attribute__((constructor)) static void find_python(void) {
  if (!getenv("FOOTHILL_CHECK")) return;
  const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
  if (!version || dlsym(RTLD_DEFAULT, "_Py_DecRefShared")) return;  // free threading moves fields
  python.is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  python.this_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
  python.line_at = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
  python.length_of = dlsym(RTLD_DEFAULT, "PyUnicode_GetLength");
  python.character_at = dlsym(RTLD_DEFAULT, "PyUnicode_ReadChar");
  python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
  for (size_t i = 0; python.code_type && i < FH_COUNT_OF(layouts); i++) {
    if (strncmp(version(), layouts[i].version, strlen(layouts[i].version)) == 0) {
      python.layout = &layouts[i];
    }
  }
}

static const char *pointer_at(const char *object, int offset) {
  return *(const char *const *)(object + offset);
}

static int int_at(const char *object, int offset) { return *(const int *)(object + offset); }

// As UTF-8, without control characters.
static void copy_string(char *to, size_t room, const void *string) {
  const char *last = to + room - 4;
  for (ssize_t i = 0; i < python.length_of(string) && to < last; i++) {
    const uint32_t code = python.character_at(string, i);
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    if (code < ' ' || code == 0x7F || code >> 11 == 0xD800 >> 11) {
      *to++ = '?';
      continue;
    }
    *to++ = (char)(more ? 0xFF80 >> more | code >> 6 * more : code);
    while (more-- > 0) *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
  }
  *to = '\0';
}

static const char binding[] = "*/foothill/_operator.py";

static fh_frame_role role_of(const char *file) {
  static const struct {
    const char *pattern;
    fh_frame_role role;
  } roles[] = {
      {"*-packages/@(torch|torch_npu|_pytest|pytest|pluggy|xdist|execnet)/*", FH_PLUMBING},
      {"*/foothill/@(_*|capi|functional).py", FH_PLUMBING},
      {"*-packages/*", FH_LIBRARY},
      {"@(*/lib?(64)/python3*/*|<frozen *|<shim>|*/bin/pytest)", FH_PLUMBING},
  };
  for (size_t i = 0; i < FH_COUNT_OF(roles); i++) {
    if (fnmatch(roles[i].pattern, file, FNM_EXTMATCH) == 0) return roles[i].role;
  }
  return FH_OWN;
}

typedef struct {
  fh_frame frame;
  bool is_binding;
} place;

// Names are copied at once, since code can die. Its address may then be reused, so the key has
// more.
static const place *place_of(const char *frame, const char *code) {
  const layout *at = python.layout;
  const int offset =
      at->code_instructions == NONE
          ? 2 * int_at(frame, at->frame_instruction)
          : (int)(pointer_at(frame, at->frame_instruction) - (code + at->code_instructions));
  const char *file = pointer_at(code, at->code_file), *name = pointer_at(code, at->code_name);
  uint64_t key = fh_hash(fh_hash(offset, (uintptr_t)code), (uintptr_t)file);
  key = fh_hash(fh_hash(key, (uintptr_t)name), int_at(code, at->code_first_line));
  fh_table_entry *entry = fh_table_enter(&places, key);
  if (entry->pointer) return entry->pointer;
  place *made = entry->pointer = fh_check_need(calloc(1, sizeof *made));
  copy_string(made->frame.file, sizeof made->frame.file, file);
  copy_string(made->frame.function, sizeof made->frame.function, name);
  made->frame.line = python.line_at(code, offset);
  made->frame.role = role_of(made->frame.file);
  made->is_binding = fnmatch(binding, made->frame.file, 0) == 0;
  return made;
}

static const char *innermost_frame(void) {
  const layout *at = python.layout;
  const char *thread = at && python.is_initialized() ? python.this_thread() : NULL;
  const char *frame = thread ? pointer_at(thread, at->thread_frame) : NULL;
  return frame && at->c_frame_frame != NONE ? pointer_at(frame, at->c_frame_frame) : frame;
}

static const fh_python_stack *intern(const fh_python_stack *head, const fh_frame **frames) {
  uint64_t hash = fh_hash(head->is_cut, head->is_from_binding << 1);
  for (int i = 0; i < head->depth; i++) hash = fh_hash(hash, (uintptr_t)frames[i]);
  fh_table_entry *entry = fh_table_enter(&stacks, hash);
  if (entry->pointer) return entry->pointer;
  const size_t bytes = head->depth * sizeof(const fh_frame *);
  fh_python_stack *made = entry->pointer = fh_check_need(malloc(sizeof *made + bytes));
  *made = *head;
  memcpy(made->frames, frames, bytes);
  return made;
}

const fh_python_stack *fh_python_stack_here(int most_frames) {
  fh_python_stack head = {0};
  const fh_frame *frames[FH_MAX_FRAMES];
  bool has_own = false;
  const char *frame = innermost_frame();
  for (int walked = 0; frame && walked < MOST_WALKED && !head.is_cut;
       walked++, frame = pointer_at(frame, python.layout->frame_previous)) {
    // Where C calls Python there may be a frame whose code is None.
    const char *code = pointer_at(frame, python.layout->frame_code);
    if (!code || pointer_at(code, sizeof(ssize_t)) != python.code_type) continue;
    const place *found = place_of(frame, code);
    head.is_from_binding |= walked == 0 && found->is_binding;
    if (found->frame.role == FH_PLUMBING) continue;
    has_own |= found->frame.role == FH_OWN;
    if (!has_own && head.depth == MOST_LEADING_LIBRARY_FRAMES) continue;
    head.is_cut = head.depth == most_frames;
    if (!head.is_cut) frames[head.depth++] = &found->frame;
  }
  return head.depth > 0 || head.is_from_binding ? intern(&head, frames) : NULL;
}
