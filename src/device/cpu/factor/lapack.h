// What the module libfoothill_lapack.so gives. Fortran takes everything by address, and then the
// length of each string.
#pragma once

#include <stddef.h>

#include "base/dtype.h"

typedef void fh_getrf(const int *m, const int *n, void *a, const int *lda, void *pivots, int *info);
typedef void fh_getri(const int *n, void *a, const int *lda, const void *pivots, void *work,
                      const int *lwork, int *info);
typedef void fh_potrf(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);
typedef void fh_geqrf(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                      const int *lwork, int *info);
typedef void fh_orgqr(const int *m, const int *n, const int *k, void *a, const int *lda,
                      const void *tau, void *work, const int *lwork, int *info);
typedef void fh_trsm(const char *side, const char *uplo, const char *trans, const char *diag,
                     const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                     void *b, const int *ldb, size_t, size_t, size_t, size_t);
typedef void fh_gesdd(const char *jobz, const int *m, const int *n, void *a, const int *lda,
                      void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work,
                      const int *lwork, void *iwork, int *info, size_t);

typedef struct {
  fh_getrf *getrf;
  fh_getri *getri;
  fh_potrf *potrf;
  fh_geqrf *geqrf;
  fh_orgqr *orgqr;
  fh_trsm *trsm;
  fh_gesdd *gesdd;  // for real matrices alone
} fh_lapack;

// Its one symbol.
extern const fh_lapack foothill_lapack[FH_DTYPE_LIMIT];
