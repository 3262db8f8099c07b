#include "check/host_access.h"

#include "check/pages.h"
#include "check/report.h"

// Lets the host see the device's bytes, as it could without the checker.
static bool expose(fh_allocation *allocation, char *address) {
  const size_t offset = address - allocation->address;
  const fh_stretch *stretch = NULL;
  if (allocation->kind == FH_RANGE_RESERVED &&
      fh_is_mapped(allocation, (intptr_t)address, (intptr_t)address + 1, &stretch)) {
    fh_written_set(&allocation->written, stretch->first, stretch->end, true);
    char *first = (char *)stretch->first;
    return fh_pages_alias(first, allocation->memory + (first - allocation->address),
                          stretch->end - stretch->first);
  }
  const size_t bytes = fh_whole_pages(allocation->bytes);
  if (allocation->kind != FH_RANGE_DEVICE || offset >= bytes) return fh_page_lend(address);
  if (allocation->is_exposed) return true;  // by another thread, since this one faulted
  allocation->is_exposed = true;
  fh_written_destroy(&allocation->written);
  return fh_pages_twin(allocation->address, allocation->memory, bytes, bytes);
}

bool fh_host_touched(fh_allocation *allocation, char *address, const fh_stack *stack) {
  fh_finding finding = {FH_USE_AFTER_FREE, FH_ERROR, "host", .stack = stack};
  const ptrdiff_t offset = address - allocation->address;
  if (allocation->freed) {
    finding.other = allocation->freed;
    finding.other_label = "it was freed";
    finding.fix = "free it after its last use";
    fh_report_finding(&finding, "a load or store touches byte %td of %zu from %s, after their free",
                      offset, allocation->bytes, allocation->allocator);
    return fh_page_lend(address);
  }
  const bool is_on_device = fh_is_device_memory(allocation);
  finding.kind = is_on_device ? FH_HOST_ACCESS : FH_OUT_OF_BOUNDS;
  finding.other = allocation->allocated;
  finding.other_label = "it was allocated";
  finding.fix = is_on_device ? "move the data with aclrtMemcpy" : "check the pointer arithmetic";
  fh_report_finding(&finding, "a load or store touches byte %td of %zu bytes of %s memory", offset,
                    allocation->bytes, is_on_device ? "device" : "pinned");
  return expose(allocation, address);
}
