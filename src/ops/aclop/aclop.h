// The single-operator interface: an operator's name, dense tensors by position, and attributes.
// No permitted source gives its enumerations, so no public header declares it.
#pragma once

#include "plan/call.h"

typedef struct {
  fh_dtype dtype;  // ACL_DT_UNDEFINED for an optional input that is absent
  aclFormat format;
  int rank;
  int64_t shape[FH_MAX_RANK];
  bool is_on_host;
} fh_tensor_desc;

typedef struct {
  void *data;
  size_t bytes;
} fh_data_buffer;

enum { FH_MOST_ATTRIBUTES = 32, FH_ATTRIBUTE_BYTES = 48 };

// Each value is kept as text: "true", "-1", "tanh".
typedef struct {
  int count;
  struct {
    char name[FH_ATTRIBUTE_BYTES], value[FH_ATTRIBUTE_BYTES];
  } entries[FH_MOST_ATTRIBUTES];
  bool has_lost_one;  // for want of room; clients do not look at a setter's status
} fh_attributes;

// Null if it is not set.
const char *fh_attribute(const fh_attributes *attributes, const char *name);

// An attribute that an operator knows, and the values that are implemented, as "1|-1". Null allows
// any.
typedef struct {
  const char *name, *values;
} fh_attribute_rule;

enum { FH_ACLOP_MOST_TENSORS = 32 };

typedef struct {
  fh_operator op;                  // its parameters are the inputs, then the outputs
  const fh_attribute_rule *rules;  // ending with {0}
  void (*plan)(fh_call *call, const fh_view *const *tensors, const fh_attributes *attributes);
} fh_aclop;

extern const fh_aclop fh_dynamic_rnn, fh_dynamic_rnn_grad, fh_dynamic_rnn_v2,
    fh_dynamic_rnn_v2_grad, fh_dynamic_gru_v2, fh_dynamic_gru_v2_grad, fh_identity, fh_cdist_grad;
