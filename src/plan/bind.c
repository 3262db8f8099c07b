#include "plan/bind.h"

#include <inttypes.h>
#include <string.h>

#include "tensor/descriptor.h"

static void *find_descriptor(fh_call *call, fh_handle_kind kind, const void *handle,
                             const char *name) {
  if (!fh_call_ok(call)) return NULL;
  void *object = fh_descriptor_find(kind, handle, call->op->name, name);
  if (!object) call->status = fh_last_error();
  return object;
}

static bool is_plain_format(const fh_tensor *tensor, const fh_parameter *parameter) {
  static const uint64_t plain = 1ULL << ACL_FORMAT_ND | 1ULL << ACL_FORMAT_NC |
                                1ULL << ACL_FORMAT_NCL | 1ULL << ACL_FORMAT_NCHW |
                                1ULL << ACL_FORMAT_NHWC | 1ULL << ACL_FORMAT_HWCN |
                                1ULL << ACL_FORMAT_NCDHW | 1ULL << ACL_FORMAT_NDHWC;
  // aclnnTransMatmulWeight leaves the bytes as they are. Really tiled data has tiled storage.
  if (tensor->format == ACL_FORMAT_FRACTAL_NZ) {
    const bool takes_tiles = tensor->rank == 5 && parameter->ranks == (1 << 3 | 1 << 5);
    return (parameter->role & FH_WEIGHT) && (tensor->storage_rank <= 1 || takes_tiles);
  }
  return (unsigned)tensor->format < 64 && (plain >> tensor->format & 1);
}

static bool check_rank(fh_call *call, const fh_parameter *parameter, const char *name,
                       uint64_t rank) {
  const unsigned ranks = parameter->ranks ? parameter->ranks : (2U << FH_MAX_RANK) - 1;
  if (rank <= FH_MAX_RANK && (ranks >> rank & 1)) return true;
  const int low = __builtin_ctz(ranks), high = 31 - __builtin_clz(ranks);
  if (low == high) return fh_refuse(call, "%s has rank %" PRIu64 "; expected %d", name, rank, low);
  return fh_refuse(call, "%s has rank %" PRIu64 "; expected %d %s %d", name, rank, low,
                   __builtin_popcount(ranks) == 2 ? "or" : "to", high);
}

static bool check_output_is_distinct(fh_call *call, const char *name, const fh_view *view) {
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->stride[axis] != 0 || view->shape[axis] <= 1 || fh_view_count(view) == 0) continue;
    fh_remark(call, FH_REMARK_OUTPUT_OVERLAP, "%s has stride 0 on axis %d", name, axis);
    return fh_refuse(call, "%s has stride 0 on axis %d; an output's elements must be distinct",
                     name, axis);
  }
  return true;
}

static bool check_tensor(fh_call *call, const fh_parameter *parameter, const char *name,
                         const fh_tensor *tensor) {
  const fh_view *view = &tensor->view;
  if (!fh_dtype_in(view->dtype, parameter->dtypes)) {
    return fh_refuse(call, "%s has dtype %s; expected %s", name, fh_dtype_name(view->dtype),
                     fh_dtype_set_text(parameter->dtypes).text);
  }
  if (call->chip->family && fh_chip_lacks_dtype(call->chip->family, view->dtype)) {
    return fh_refuse_on_chip(call, "%s cannot have dtype %s", name, fh_dtype_name(view->dtype));
  }
  if (!is_plain_format(tensor, parameter)) {
    return fh_refuse(call, "%s has format %d; expected ND or another plain layout", name,
                     tensor->format);
  }
  if (!check_rank(call, parameter, name, tensor->rank)) return false;
  if (!tensor->is_representable) {
    return fh_refuse(call,
                     "%s has shape %s, strides %s and offset %" PRId64
                     "; sizes must not be negative or overflow",
                     name, fh_shape_text(view).text, fh_dims_text(view->rank, view->stride).text,
                     view->offset);
  }
  return !(parameter->role & FH_OUT) || check_output_is_distinct(call, name, view);
}

static const fh_view *bind_tensor(fh_call *call, const fh_parameter *parameter, const char *name,
                                  int32_t list_index, const aclTensor *handle) {
  const fh_tensor *tensor = find_descriptor(call, FH_HANDLE_TENSOR, handle, name);
  if (!tensor || !check_tensor(call, parameter, name, tensor)) return NULL;
  fh_view view = parameter->role & FH_SIZED ? tensor->view : fh_tensor_view(tensor);
  // Clients put anything in the strides of axes that are never stepped along.
  for (int axis = 0; axis < view.rank; axis++) {
    if (view.shape[axis] <= 1) view.stride[axis] = 0;
  }
  fh_slot *slot = fh_add_slot(call, FH_SLOT_ARGUMENT, parameter->name, &view);
  if (!slot) return NULL;
  slot->parameter = (int32_t)(parameter - call->op->parameters);
  slot->list_index = list_index;
  slot->descriptor = handle;
  call->addresses[view.slot] = tensor->data;
  return &slot->view;
}

// Null if the argument is rightly absent or wrongly present.
static const fh_parameter *parameter_for(fh_call *call, int row, const void *argument) {
  const fh_parameter *parameter = &call->op->parameters[row];
  if (!argument) return parameter->role & (FH_OPTIONAL | FH_REFUSED) ? NULL : parameter;
  if (!(parameter->role & FH_REFUSED)) return parameter;
  fh_refuse(call, "%s is not implemented; it must be null", parameter->name);
  return NULL;
}

const fh_view *fh_bind(fh_call *call, int parameter, const aclTensor *tensor) {
  const fh_parameter *row = parameter_for(call, parameter, tensor);
  return row ? bind_tensor(call, row, row->name, -1, tensor) : NULL;
}

const fh_view *fh_bind_if(fh_call *call, int parameter, const aclTensor *tensor, bool is_used) {
  const fh_parameter *row = &call->op->parameters[parameter];
  return is_used ? bind_tensor(call, row, row->name, -1, tensor) : NULL;
}

bool fh_flag_at(fh_call *call, const char *name, fh_bools flags, int index) {
  if (index < flags.count) return ((const char *)flags.values)[index];
  return fh_refuse(call, "%s has %" PRId64 " values; expected at least %d", name, flags.count,
                   index + 1);
}

// "name[index]", without the cost of printf: a list may have thousands of members.
static void name_member(fh_text *out, const char *name, int32_t index) {
  char *end = out->text, digits[12];
  while (*name) *end++ = *name++;
  *end++ = '[';
  int count = 0;
  do digits[count++] = (char)('0' + index % 10);
  while (index /= 10);
  while (count) *end++ = digits[--count];
  *end++ = ']';
  *end = '\0';
}

fh_view_list fh_bind_list(fh_call *call, int parameter, const aclTensorList *list) {
  const fh_parameter *row = parameter_for(call, parameter, list);
  const fh_array *members =
      row ? find_descriptor(call, FH_HANDLE_TENSOR_LIST, list, row->name) : NULL;
  fh_view *views = members ? fh_call_allocate(call, members->count * sizeof *views) : NULL;
  if (!views) return (fh_view_list){0};
  for (int32_t i = 0; i < members->count; i++) {
    fh_text name;
    name_member(&name, row->name, i);
    const fh_view *view = bind_tensor(call, row, name.text, i, fh_list_member(members, i));
    if (!view) return (fh_view_list){0};
    views[i] = *view;
  }
  return (fh_view_list){(int32_t)members->count, views};
}

static bool takes_complex(const fh_operator *op) {
  for (const fh_parameter *parameter = op->parameters; parameter->name; parameter++) {
    if (parameter->dtypes & FH_COMPLEXES) return true;
  }
  return false;
}

const fh_number *fh_bind_scalar(fh_call *call, const char *name, const aclScalar *scalar) {
  const fh_number *number = find_descriptor(call, FH_HANDLE_SCALAR, scalar, name);
  if (!number || fh_dtype_in(number->dtype, FH_SCALAR_DTYPES & ~FH_COMPLEXES) ||
      (fh_dtype_in(number->dtype, FH_COMPLEXES) && takes_complex(call->op))) {
    return number;
  }
  fh_refuse(call, "%s has dtype %s; expected a real number, an integer or BOOL", name,
            fh_dtype_name(number->dtype));
  return NULL;
}

fh_numbers fh_bind_scalars(fh_call *call, const char *name, const aclScalarList *list) {
  const fh_array *members = find_descriptor(call, FH_HANDLE_SCALAR_LIST, list, name);
  fh_number *values = members ? fh_call_allocate(call, members->count * sizeof *values) : NULL;
  if (!values) return (fh_numbers){0};
  for (int32_t i = 0; i < members->count; i++) {
    fh_text member;
    name_member(&member, name, i);
    const fh_number *number = fh_bind_scalar(call, member.text, fh_list_member(members, i));
    if (!number) return (fh_numbers){0};
    values[i] = *number;
  }
  return (fh_numbers){members->count, values};
}

fh_ints fh_bind_ints(fh_call *call, const char *name, const aclIntArray *array) {
  const fh_array *found = find_descriptor(call, FH_HANDLE_INT_ARRAY, array, name);
  return found ? (fh_ints){found->count, (const int64_t *)found->elements} : (fh_ints){0};
}

fh_floats fh_bind_floats(fh_call *call, const char *name, const aclFloatArray *array) {
  const fh_array *found = find_descriptor(call, FH_HANDLE_FLOAT_ARRAY, array, name);
  return found ? (fh_floats){found->count, (const float *)found->elements} : (fh_floats){0};
}

fh_bools fh_bind_bools(fh_call *call, const char *name, const aclBoolArray *array) {
  const fh_array *found = find_descriptor(call, FH_HANDLE_BOOL_ARRAY, array, name);
  return found ? (fh_bools){found->count, (const bool *)found->elements} : (fh_bools){0};
}

const char *fh_bind_string(fh_call *call, const char *name, const char *text) {
  if (!text) fh_refuse_null(call, name);
  return text;
}

int64_t fh_bind_choice(fh_call *call, const char *name, const char *text, const char *choices) {
  if (!fh_bind_string(call, name, text)) return 0;
  const char *word = choices;
  for (int64_t place = 0; *word; place++) {
    const size_t length = strcspn(word, "|");
    if (strncmp(text, word, length) == 0 && text[length] == '\0') return place;
    word += length + (word[length] == '|');
  }
  fh_refuse(call, "%s is \"%.40s\"; expected %s", name, text, choices);
  return 0;
}

void fh_expect_empty(fh_call *call, const char *name, const aclIntArray *array) {
  if (array && fh_bind_ints(call, name, array).count > 0) {
    fh_refuse(call, "%s is not implemented; it must be null or empty", name);
  }
}

void fh_expect_zero(fh_call *call, const char *name, double value) {
  if (value != 0) fh_refuse(call, "%s is %g; only 0 is implemented", name, value);
}
