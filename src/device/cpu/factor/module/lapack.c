// Linked with OpenBLAS's archive, whose symbols stay hidden.
#include "device/cpu/factor/lapack.h"

#include <pthread.h>
#include <string.h>

fh_getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
fh_getri sgetri_, dgetri_, cgetri_, zgetri_;
fh_potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
fh_geqrf sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_;
fh_orgqr sorgqr_, dorgqr_, cungqr_, zungqr_;
fh_trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
fh_gesdd sgesdd_, dgesdd_;

const fh_lapack foothill_lapack[FH_DTYPE_LIMIT] = {
    [ACL_FLOAT] = {sgetrf_, sgetri_, spotrf_, sgeqrf_, sorgqr_, strsm_, sgesdd_},
    [ACL_DOUBLE] = {dgetrf_, dgetri_, dpotrf_, dgeqrf_, dorgqr_, dtrsm_, dgesdd_},
    [ACL_COMPLEX64] = {cgetrf_, cgetri_, cpotrf_, cgeqrf_, cungqr_, ctrsm_},
    [ACL_COMPLEX128] = {zgetrf_, zgetri_, zpotrf_, zgeqrf_, zungqr_, ztrsm_},
};

// The serial build hands out its buffers without a lock, and our threads call it side by side. The
// linker sends its calls here.
static pthread_mutex_t buffers = PTHREAD_MUTEX_INITIALIZER;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_blas_memory_alloc(int position);
void __real_blas_memory_free(void *buffer);

void *__wrap_blas_memory_alloc(int position) {
  pthread_mutex_lock(&buffers);
  void *buffer = __real_blas_memory_alloc(position);
  pthread_mutex_unlock(&buffers);
  return buffer;
}

void __wrap_blas_memory_free(void *buffer) {
  pthread_mutex_lock(&buffers);
  __real_blas_memory_free(buffer);
  pthread_mutex_unlock(&buffers);
}
// NOLINTEND(bugprone-reserved-identifier)

// LAPACK's own would print. The routine that calls it reports through `info` as well.
void xerbla_(void) {}

// All that these routines need of the Fortran runtime: joining two options into one string.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void _gfortran_concat_string(size_t length, char *to, size_t first_length, const char *first,
                             size_t second_length, const char *second) {
  memset(to, ' ', length);
  for (size_t i = 0; i < length && i < first_length + second_length; i++) {
    to[i] = *(i < first_length ? &first[i] : &second[i - first_length]);
  }
}
