// The map primitive: a short program, run independently for each element of one shape.
//
// The programs are compiled from the schemas' formulas when the library is built. Each instruction
// puts a value of its own type, FLOAT, DOUBLE, INT32 or INT64, in a numbered place. (A program that
// only moves one value may give it any real dtype.)
//
// A step has one or more members, each with its own shape, operands and arguments, and no order
// among them. A member's operands are its loads, its ramps and then its outputs. All have one
// shape; a zero stride broadcasts. An output may be the very same view as any input: an element's
// loads precede its stores.
//
// Loads, casts and stores convert. They round once, to nearest even, and FLOAT8_E4M3FN saturates. A
// float becomes an integer by truncation, saturating at the limits of INT32 (of INT64 for UINT32
// and INT64), with NaN as 0. Integers wrap into narrower ones. Anything non-zero becomes true.
#pragma once

#include "prim/step.h"

enum { FH_MAP_MAX_OPERANDS = 32 };  // of a member

typedef enum {
  FH_MAP_LOAD,      // the element of operand `source`
  FH_MAP_RAMP,      // the offset of that element: a ramp is a view, marked absent, of no memory
  FH_MAP_ARGUMENT,  // argument `source`
  FH_MAP_CONSTANT,  // `bits`
  FH_MAP_CAST,
  // The word of prim/random.h at ramp `source`, in draw `bits`. It takes a seed and an offset,
  // which are the same for every element.
  FH_MAP_RANDOM,
#include "map/functions.inc"  // the rows of map_functions.table
  FH_MAP_OP_COUNT,
} fh_map_op;

typedef struct {
  uint8_t op;
  uint8_t type, from;  // the dtypes of its value, and of the last value that it takes
  uint16_t to;         // never a place that it reads, nor that of an earlier load, ramp or scalar
  uint16_t takes[3];   // places; those beyond its arity repeat the last
  uint16_t source;
  uint64_t bits;
} fh_map_instruction;

enum { FH_MAP_POSITION = UINT16_MAX };

// What an operand or an argument is to its formula, and the type of its value in the program.
typedef struct {
  uint16_t term;  // or FH_MAP_POSITION, the ramp that counts the elements in row-major order
  uint8_t part;   // 1 for the imaginary part
  uint8_t type;
} fh_map_port;

typedef struct {
  const fh_map_instruction *code;
  const uint16_t *results;   // the place that each output takes
  const fh_map_port *ports;  // the operands', then the arguments'
  uint16_t length, place_count;
  uint16_t load_count, input_count, operand_count, argument_count;
  uint16_t fused;     // from 1, its number among those that have kernels of their own; or 0
  uint16_t looped;    // the same among those whose functions are compiled into one loop
  float nanoseconds;  // of arithmetic for an element, roughly
} fh_map_program;

// Those of each kind, in order, then null.
extern const fh_map_program *const fh_fused_programs[], *const fh_looped_programs[];

typedef struct {
  const fh_map_program *program;
  uint64_t arguments[];  // member by member; each starts with an element of its type
} fh_map;

static inline int32_t fh_map_member_count(const fh_step *step) {
  const int32_t each = ((const fh_map *)step->params)->program->operand_count;
  return step->operand_count == each ? 1 : step->operand_count / each;
}
