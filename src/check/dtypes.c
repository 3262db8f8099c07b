#include "check/dtypes.h"

#include "base/arith.h"

// A copy carries this many labels at most.
enum { MOST_CARRIED = 64 };

// Programs view bytes as complex numbers, or as narrow or unsigned integers, on purpose.
static bool is_mistakable(const fh_use *use) {
  return use->slot &&
         fh_dtype_in(use->slot->view.dtype, FH_REALS | FH_FP8S | FH_DT(INT32) | FH_DT(INT64));
}

// What a strided view leaves between its runs is not its own, so only whole runs are labelled.
static void label(const fh_job *job, const fh_use *use, const fh_region *part, bool is_written) {
  if (part->rank > 0) return;
  fh_labels **labels = &use->allocation->dtypes;
  fh_label added = {fh_first_byte(part), fh_end_byte(part), job->stack, use->slot->view.dtype,
                    is_written};
  // A loop that fills a buffer piece by piece makes one label.
  const fh_label *before = fh_labels_find(labels, added.first - 1, added.first);
  if (before && before->stack == added.stack && before->dtype == added.dtype &&
      before->is_written == is_written) {
    added.first = before->first;
  }
  fh_labels_add(labels, added);
}

void fh_note_dtype_written(const fh_job *job, const fh_use *use, const fh_region *part) {
  if (!fh_is_device_memory(use->allocation)) return;  // the host's stores are not seen
  if (is_mistakable(use) && part->rank == 0) return label(job, use, part, true);
  fh_labels_erase(&use->allocation->dtypes, fh_first_byte(part), fh_end_byte(part));
}

static void report(const fh_job *job, const fh_use *use, const fh_label *earlier) {
  fh_finding finding =
      fh_finding_for(job, use, FH_WRONG_DTYPE, "give both tensors one dtype, or cast between them");
  finding.severity = FH_WARNING;  // a program may mean it
  finding.other = earlier->stack;
  finding.other_label = earlier->is_written ? "they were written" : "they were read";
  fh_report_finding(&finding, "%s is read from bytes that were %s as %s", fh_use_text(use).text,
                    earlier->is_written ? "written" : "first read", fh_dtype_name(earlier->dtype));
}

// An upload has no dtype. Its first reader gives it one, if that is of those which look alike.
void fh_check_dtype_read(const fh_job *job, const fh_use *use, const fh_region *part) {
  if (!is_mistakable(use) || !fh_is_device_memory(use->allocation)) return;
  const fh_dtype dtype = use->slot->view.dtype;
  fh_labels *const *labels = &use->allocation->dtypes;
  const fh_label *found = fh_labels_find(labels, fh_first_byte(part), fh_end_byte(part));
  if (!found && fh_dtype_in(dtype, FH_HALVES | FH_FP8S)) label(job, use, part, false);
  for (; found; found = fh_labels_find(labels, found->end, fh_end_byte(part))) {
    if (found->dtype == dtype) continue;
    const uint64_t bytes = found->end - found->first;
    const fh_region labelled = fh_region_of_rows((void *)found->first, bytes, 1, bytes);
    if (fh_regions_overlap(&labelled, part)) return report(job, use, found);
  }
}

void fh_carry_dtypes(const fh_use *to, const fh_use *from) {
  if (from && from->address == to->address) return;
  fh_labels **labels = &to->allocation->dtypes;
  fh_labels_erase(labels, fh_first_byte(&to->region), fh_end_byte(&to->region));
  if (!from || !from->allocation || !fh_is_device_memory(to->allocation) || to->region.rank > 0 ||
      from->region.rank > 0) {
    return;
  }
  const int64_t shift = to->address - from->address, end = fh_end_byte(&from->region);
  int64_t first = fh_first_byte(&from->region);
  for (int carried = 0; carried < MOST_CARRIED; carried++) {
    const fh_label *found = fh_labels_find(&from->allocation->dtypes, first, end);
    if (!found) return;
    fh_label moved = *found;
    moved.first = fh_max(found->first, first) + shift;
    first = fh_min(found->end, end);
    moved.end = first + shift;
    fh_labels_add(labels, moved);
  }
}
