// Fitting a plan to a device, at launch: lowering the steps that the device declines, and attaching
// what it has prepared for others.
#pragma once

#include "device/device.h"
#include "plan/operator.h"

// Whether the device runs each step as it stands, as it nearly always does.
bool fh_runs_as_it_is(const fh_backend *backend, const fh_plan *plan);

// Replaces `*plan`, and the address of each of its slots, with a new plan that has the same slots
// and perhaps more. The caller releases the new one.
fh_status fh_adapt_plan(const fh_backend *backend, const fh_operator *op, const fh_plan **plan,
                        void *const **addresses);
