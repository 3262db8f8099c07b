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

enum { FH_MOST_ATTRIBUTES = 32, FH_ATTRIBUTE_BYTES = 48, FH_ATTRIBUTE_INTS = 2 * FH_MAX_RANK };

// Each value is kept as text: "true", "-1", "tanh". A short list of integers is also kept whole.
typedef struct {
  int count;
  struct {
    char name[FH_ATTRIBUTE_BYTES], value[FH_ATTRIBUTE_BYTES];
    int length;  // -1 for anything but such a list
    int64_t list[FH_ATTRIBUTE_INTS];
  } entries[FH_MOST_ATTRIBUTES];
  bool has_lost_one;  // for want of room; clients do not look at a setter's status
} fh_attributes;

// Null if it is not set.
const char *fh_attribute(const fh_attributes *attributes, const char *name);

// False if it is not set.
bool fh_attribute_flag(const fh_attributes *attributes, const char *name);

// These refuse one that is not set, or is of another kind.
int64_t fh_attribute_integer(fh_call *call, const fh_attributes *attributes, const char *name);
fh_ints fh_attribute_list(fh_call *call, const fh_attributes *attributes, const char *name);

fh_status fh_set_attribute_list(const char *call, fh_attributes *attributes, const char *name,
                                fh_ints list);

// An attribute that an operator knows, and the values that are implemented, as "1|-1". Null allows
// any.
typedef struct {
  const char *name, *values;
} fh_attribute_rule;

enum { FH_ACLOP_MOST_TENSORS = 32 };

typedef struct {
  fh_operator op;                  // its parameters are the inputs, then the outputs
  const fh_attribute_rule *rules;  // ending with {0}; null if it has no attributes
  void (*plan)(fh_call *call, const fh_view *const *tensors, const fh_attributes *attributes);
  // A bit for each input that may be in host memory. INT64s there become a list attribute too.
  unsigned host_inputs;
} fh_aclop;

// Each table ends with an entry that has no name.
extern const fh_aclop fh_activation_aclops[], fh_distance_aclops[], fh_identity_aclops[],
    fh_loss_aclops[], fh_movement_aclops[], fh_optimizer_aclops[], fh_ordering_aclops[],
    fh_product_aclops[], fh_recurrent_aclops[];
