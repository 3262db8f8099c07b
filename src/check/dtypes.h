// Bytes that are used as one dtype and then read as another. Nothing fails on an NPU, but every
// value is wrong.
#pragma once

#include "check/use.h"

// Any write by an operator, or as a workspace.
void fh_note_dtype_written(const fh_job *job, const fh_use *use, const fh_region *part);
void fh_check_dtype_read(const fh_job *job, const fh_use *use, const fh_region *part);

// A copy, or a fill if `from` is null.
void fh_carry_dtypes(const fh_use *to, const fh_use *from);
