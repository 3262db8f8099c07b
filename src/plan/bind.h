// Turning a call's descriptors into views and values, for the generated entry points.
#pragma once

#include "plan/call.h"

// These check against row `parameter` of the operator's table.
const fh_view *fh_bind(fh_call *call, int parameter, const aclTensor *tensor);
fh_view_list fh_bind_list(fh_call *call, int parameter, const aclTensorList *list);

// For a tensor that is required if it is used, and otherwise not looked at.
const fh_view *fh_bind_if(fh_call *call, int parameter, const aclTensor *tensor, bool is_used);
bool fh_flag_at(fh_call *call, const char *name, fh_bools flags, int index);

// These refuse null.
const fh_number *fh_bind_scalar(fh_call *call, const char *name, const aclScalar *scalar);
fh_numbers fh_bind_scalars(fh_call *call, const char *name, const aclScalarList *list);
fh_ints fh_bind_ints(fh_call *call, const char *name, const aclIntArray *array);
fh_floats fh_bind_floats(fh_call *call, const char *name, const aclFloatArray *array);
fh_bools fh_bind_bools(fh_call *call, const char *name, const aclBoolArray *array);
const char *fh_bind_string(fh_call *call, const char *name, const char *text);

// The place of `text` among `choices`, which are like "none|tanh".
int64_t fh_bind_choice(fh_call *call, const char *name, const char *text, const char *choices);

// For options that are not implemented.
void fh_expect_empty(fh_call *call, const char *name, const aclIntArray *array);
void fh_expect_zero(fh_call *call, const char *name, double value);
