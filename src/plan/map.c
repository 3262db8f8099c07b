#include "plan/map.h"

#include "base/arith.h"
#include "plan/expect.h"

// Room for members is taken in advance, so it grows only as it proves to be used.
enum { FIRST_ROOM = 64 };

fh_dtype fh_compute_type(fh_dtype dtype) {
  if (fh_dtype_is_float(dtype)) return dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
  if (fh_dtype_is_complex(dtype)) return dtype == ACL_COMPLEX128 ? dtype : ACL_COMPLEX64;
  return dtype == ACL_UINT32 || fh_dtype_size(dtype) == 8 ? ACL_INT64 : ACL_INT32;
}

const fh_map_program *fh_refuse_working_type(fh_call *call, fh_dtype type) {
  fh_refuse(call, "its arguments call for arithmetic in %s, for which it is not defined",
            fh_dtype_name(type));
  return NULL;
}

fh_view fh_complex_part(const fh_view *view, int part) {
  fh_view parts = *view;
  parts.dtype = fh_part_type(view->dtype);
  parts.offset = 2 * view->offset + part;
  for (int axis = 0; axis < view->rank; axis++) {
    parts.stride[axis] = view->shape[axis] > 1 ? 2 * view->stride[axis] : 0;
  }
  return parts;
}

static bool has_room_for(const fh_map_members *members, const fh_map_program *program) {
  const fh_step *step = members->step;
  return members->room > 0 && !step->next && ((const fh_map *)step->params)->program == program;
}

static bool begin_step(fh_map_members *members, const fh_map_program *program) {
  const int64_t wanted =
      members->step ? 2 * (int64_t)fh_map_member_count(members->step) : FIRST_ROOM;
  const int32_t room = (int32_t)fh_min(members->left, wanted);
  const size_t bytes = sizeof(fh_map) + sizeof(uint64_t) * room * program->argument_count;
  fh_step *step =
      fh_add_step(members->call, FH_PRIM_MAP, room * program->operand_count, NULL, NULL, bytes);
  if (!step) return false;
  step->operand_count = 0;
  ((fh_map *)step->params)->program = program;
  members->step = step;
  members->room = room;
  return true;
}

// The part of a tensor that a port takes, if it is not the whole.
static const fh_view *part_for(fh_call *call, const fh_map_port *port, const fh_view *view,
                               fh_view *part) {
  if (fh_dtype_is_complex(view->dtype)) {
    *part = fh_complex_part(view, port->part);
  } else if (port->part) {
    *part = fh_add_number(call, "0", port->type, fh_number_from_integer(0));
  } else {
    return view;
  }
  return part;
}

// Refuses the shapes even of a member that is empty. `operands` has room for one member.
static void set_operands(fh_call *call, const fh_map_program *program, const fh_term *terms,
                         int rank, const int64_t *shape, fh_operand *operands) {
  for (int i = 0; i < program->operand_count; i++) {
    const fh_map_port *port = &program->ports[i];
    const bool is_input = i < program->input_count;
    fh_view *to = &operands[i].view, part;
    operands[i].access = i < program->load_count ? FH_READ : is_input ? FH_ABSENT : FH_WRITE;
    if (port->term == FH_MAP_POSITION) {
      *to = fh_view_dense(ACL_INT64, rank, shape);
      continue;
    }
    const fh_view *view = part_for(call, port, terms[port->term].view, &part);
    if (fh_view_has_shape(view, rank, shape)) {
      *to = *view;
    } else {
      (is_input ? fh_expect_broadcast : fh_expect_shape_loosely)(call, view, rank, shape, to);
    }
  }
}

static void set_arguments(fh_call *call, const fh_map_program *program, fh_dtype type,
                          const fh_term *terms, uint64_t *arguments) {
  for (int i = 0; i < program->argument_count; i++) {
    const fh_map_port *port = &program->ports[program->operand_count + i];
    const fh_number *number = terms[port->term].number;
    if (number->imag != 0 && !fh_dtype_is_complex(type)) {
      fh_refuse(call, "a scalar is %g%+gi; expected a real one, for real tensors", number->real,
                number->imag);
    }
    arguments[i] = 0;
    fh_number_store(port->part ? fh_number_from_real(number->imag) : *number, port->type,
                    &arguments[i]);
  }
}

static bool is_empty(int rank, const int64_t *shape) {
  for (int axis = 0; axis < rank; axis++) {
    if (shape[axis] == 0) return true;
  }
  return false;
}

void fh_add_member(fh_map_members *members, fh_dtype type, const fh_term *terms, int rank,
                   const int64_t *shape) {
  fh_call *call = members->call;
  const fh_map_program *program = members->formula->choose(call, type, terms);
  if (!program || !fh_call_ok(call) || program->input_count == program->operand_count) return;
  if (is_empty(rank, shape)) {
    fh_operand unused[FH_MAP_MAX_OPERANDS];
    return set_operands(call, program, terms, rank, shape, unused);
  }
  if (!has_room_for(members, program) && !begin_step(members, program)) return;
  fh_step *step = members->step;
  const int64_t member = step->operand_count ? fh_map_member_count(step) : 0;
  set_operands(call, program, terms, rank, shape, step->operands + step->operand_count);
  set_arguments(call, program, type, terms,
                ((fh_map *)step->params)->arguments + member * program->argument_count);
  step->operand_count += program->operand_count;
  members->room--;
  members->left--;
}

void fh_emit_formula(fh_call *call, const fh_formula *formula, fh_dtype type,
                     const fh_term *terms) {
  for (int i = formula->input_count; i < formula->term_count && fh_call_ok(call); i++) {
    const fh_view *first = terms[i].view;
    if (!first) continue;
    return fh_add_member(&(fh_map_members){call, formula, 1}, type, terms, first->rank,
                         first->shape);
  }
}
