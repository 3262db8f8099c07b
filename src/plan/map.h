// Building map steps (prim/map.h). A schema's `formula name(...)` gives a function fh_emit_<name>,
// which is what plans call; it comes here.
#pragma once

#include "plan/call.h"
#include "prim/map.h"

// One of a formula's inputs or outputs: a tensor, a number or, with neither, absent.
typedef struct {
  const fh_view *view;
  const fh_number *number;
} fh_term;

typedef uint64_t fh_term_set;
#define FH_TERM(number) (UINT64_C(1) << (number))
enum { FH_MAX_TERMS = 64 };

typedef struct {
  // The program for a working type, and for what phase 1 can see of the terms. Null if it refuses.
  const fh_map_program *(*choose)(fh_call *call, fh_dtype type, const fh_term *terms);
  int input_count, term_count;    // the outputs follow the inputs
  fh_term_set truths, complexes;  // the outputs that may be
  // For plan/elementwise.h: the inputs that settle the working type, whether it must be floating,
  // whether they are first rounded to their promoted dtype, and whether reals give a complex
  // result.
  fh_term_set promoting;
  bool is_floating, rounds_inputs, makes_complex;
} fh_formula;

// The working type that holds every value of a dtype other than UINT64.
fh_dtype fh_compute_type(fh_dtype dtype);

// The shape is that of the first output. Inputs must broadcast to it, and other outputs have it but
// for size-1 axes. An empty shape adds no step.
void fh_emit_formula(fh_call *call, const fh_formula *formula, fh_dtype type, const fh_term *terms);

// Members, which share a step for as long as they have the same program.
typedef struct {
  fh_call *call;
  const fh_formula *formula;
  int32_t left;  // to be added, at most
  fh_step *step;
  int32_t room;  // for more in that step
} fh_map_members;

void fh_add_member(fh_map_members *members, fh_dtype type, const fh_term *terms, int rank,
                   const int64_t *shape);

// For a formula's `ramp`: origin + index * slope, along one axis of `size`. Views may be derived
// from it as from any other.
static inline fh_view fh_ramp(int64_t size, int64_t origin, int64_t slope) {
  return (fh_view){.dtype = ACL_INT64, .rank = 1, .offset = origin, {size}, {slope}};
}

// The real (0) or imaginary (1) parts of a complex view.
fh_view fh_complex_part(const fh_view *view, int part);

// For the generated `choose`.
const fh_map_program *fh_refuse_working_type(fh_call *call, fh_dtype type);
static inline bool fh_is_whole(double value) { return __builtin_trunc(value) == value; }
