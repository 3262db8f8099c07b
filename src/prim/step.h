// A step: one primitive applied to some views. This is all that a device is ever asked to run.
#pragma once

#include "base/counted.h"
#include "tensor/view.h"

typedef enum {
#define FH_PRIMITIVE(id, ...) FH_PRIM_##id,
#include "prim/primitives.def"
  FH_PRIM_COUNT,
} fh_prim;

enum {
  FH_ABSENT = 0,  // not given, or not touched: its view means nothing
  FH_READ = 1 << 0,
  FH_WRITE = 1 << 1,
  FH_PARTLY = 1 << 2,  // data decides which elements are touched: see `footprint`
};

typedef struct {
  fh_view view;
  unsigned access;
} fh_operand;

static inline fh_operand fh_operand_of(const fh_view *view, unsigned access) {
  fh_operand operand;
  operand.access = view ? access : (unsigned)FH_ABSENT;
  operand.view = view ? *view : fh_view_dense(ACL_FLOAT, 0, 0);
  return operand;
}

// A null view gives an absent operand.
static inline fh_operand fh_reads(const fh_view *view) { return fh_operand_of(view, FH_READ); }
static inline fh_operand fh_writes(const fh_view *view) { return fh_operand_of(view, FH_WRITE); }

// Every step of a plan writes at least one element, or validates data.
typedef struct fh_step {
  fh_prim prim;
  int32_t operand_count;
  fh_operand *operands;
  void *params;  // the primitive's own struct
  struct fh_step *next;
  size_t params_size;
  fh_counted *prepared;  // what the device made of it beforehand, if it asked to
} fh_step;

static inline const fh_view *fh_view_of(const fh_step *step, int operand) {
  return &step->operands[operand].view;
}

// Null if the operand is absent.
static inline const fh_view *fh_optional_view(const fh_step *step, int operand) {
  return step->operands[operand].access ? fh_view_of(step, operand) : NULL;
}

// The address of a view's first element, given each slot's base. Not for sub-byte dtypes.
static inline char *fh_view_data(const fh_view *view, char *const *bases) {
  return bases[view->slot] + view->offset * fh_dtype_size(view->dtype);
}

typedef enum {
  FH_FAULT_NONE,
  FH_FAULT_INDEX,   // `value` is not an index into an axis of `limit`
  FH_FAULT_WINDOW,  // a window that starts at `value` does not fit: the last start is `limit`
  FH_FAULT_LENGTH,  // `value` is not a length from 0 to `limit`
  FH_FAULT_COUNT,   // a mask has `value` true elements where the output has room for `limit`
  FH_FAULT_ROOM,    // a result of `value` entries does not fit an output given for `limit`
} fh_fault_kind;

// What only a launch can find, because it is in the data. A step with several reports the one at
// the lowest position, and the steps after it do not run.
typedef struct {
  fh_fault_kind kind;
  int32_t slot;      // of the operand that holds the bad value
  int64_t position;  // in that operand, row-major
  int64_t value;
  int64_t limit;
} fh_fault;

typedef void fh_view_visitor(void *context, const fh_view *part);

#define FH_ANY_OPERAND UINT32_MAX

typedef struct {
  const char *name;
  // A bit for each input that an output may be the very same view as. The last stands for the rest.
  uint32_t overwritable;
  // Visits the parts of an FH_PARTLY operand that the step touches, reading its indices through
  // the host-readable `bases`. Bad indices touch nothing.
  void (*footprint)(const fh_step *step, int operand, char *const *bases, fh_view_visitor *visit,
                    void *context);
} fh_primitive;

extern const fh_primitive fh_primitives[FH_PRIM_COUNT];

static inline bool fh_may_overwrite(const fh_step *step, int input) {
  return fh_primitives[step->prim].overwritable >> (input < 31 ? input : 31) & 1;
}
