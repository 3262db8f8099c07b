#include "check/transfer.h"

#include "check/dtypes.h"
#include "check/uploads.h"

static void describe(const fh_work *work, size_t operand, fh_use *use) {
  const fh_transfer *transfer = &work->transfer;
  use->argument = work->kind == FH_WORK_FILL ? "ptr" : operand == FH_SOURCE ? "src" : "dst";
  use->slot = NULL;
  use->address = work->addresses[operand];
  use->allocation = fh_allocation_at(use->address);
  use->region =
      fh_region_of_rows(use->address, transfer->width, transfer->rows, transfer->pitch[operand]);
}

static void report_host_as_device(const fh_job *job, const fh_use *use) {
  fh_finding finding = fh_finding_for(job, use, FH_HOST_ACCESS,
                                      "check the order of the arguments, and the kind of copy");
  finding.severity = FH_WARNING;  // no source says that an NPU holds a copy to its kind
  fh_report_finding(&finding, "%s is host memory, but the kind of copy calls it the device's",
                    fh_use_text(use).text);
}

static void check_distinct(const fh_job *job, const fh_use *to, const fh_use *from) {
  const bool is_same =
      to->address == from->address && fh_regions_congruent(&to->region, &from->region);
  if (is_same || !fh_regions_overlap(&to->region, &from->region)) return;
  const fh_finding finding = fh_finding_for(job, to, FH_OVERLAP, "copy through a second buffer");
  fh_report_finding(&finding, "%s partly overlaps src", fh_use_text(to).text);
}

// Copying bytes that nothing wrote is no fault, but the copy is no better than they were.
static void carry_written(const fh_job *job, const fh_use *to, const fh_use *from) {
  fh_written *map = &to->allocation->written;
  if (!job->will_run || !from || !from->allocation || to->address == from->address ||
      fh_written_find_gap(&from->allocation->written, &from->region) < 0) {
    fh_written_set_region(map, &to->region, true);
    return;
  }
  const fh_transfer *transfer = &job->work->transfer;
  for (size_t row = 0; row < transfer->rows; row++) {
    fh_written_copy(map, (intptr_t)(to->address + row * transfer->pitch[FH_DESTINATION]),
                    &from->allocation->written,
                    (intptr_t)(from->address + row * transfer->pitch[FH_SOURCE]),
                    (int64_t)transfer->width);
  }
}

void fh_check_transfer(fh_job *job) {
  const fh_work *work = job->work;
  const bool is_refused = !job->will_run;
  const size_t count = work->kind == FH_WORK_COPY ? 2 : 1;
  fh_use uses[2];
  for (size_t i = 0; i < count; i++) {
    describe(work, i, &uses[i]);
    if (uses[i].allocation) {
      fh_check_operand(job, &uses[i], i);
    } else if (!work->transfer.pageable[i]) {
      report_host_as_device(job, &uses[i]);
    }
  }
  if (is_refused) return;
  fh_watch_upload(job);

  const fh_use *to = &uses[FH_DESTINATION], *from = count > 1 ? &uses[FH_SOURCE] : NULL;
  if (from) check_distinct(job, to, from);
  if (from && from->allocation) fh_check_order(job, from, &from->region, FH_READ);
  if (!to->allocation) return;
  fh_check_order(job, to, &to->region, FH_WRITE);
  if (job->route == FH_ROUTE_CAPTURE) return;
  carry_written(job, to, from);
  fh_carry_dtypes(to, from);
}
