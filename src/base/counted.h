// A reference count, embedded as an object's first member.
#pragma once

#include <stddef.h>

typedef struct fh_counted {
  size_t references;
  void (*destroy)(struct fh_counted *self);
} fh_counted;

static inline void fh_retain(fh_counted *object) {
  if (object) __atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
}

static inline void fh_release(fh_counted *object) {
  if (object && __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) == 0) {
    object->destroy(object);
  }
}
