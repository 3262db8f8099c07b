#include "check/uploads.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/arith.h"
#include "check/table.h"

enum { MOST_UPLOADS = 1024, CHUNK_WORDS = 8192, LANES = 4 };

typedef struct {
  const char *source, *call;
  size_t width, rows, pitch;
  uint64_t digest;
  const fh_lane *lane;
  uint64_t time;
  const fh_stack *stack;
} upload;

static upload uploads[MOST_UPLOADS];
static int upload_count;

// The memory may have been unmapped since, so the kernel reads it. 0 if it cannot.
static uint64_t digest_of(const upload *watched) {
  static uint64_t words[CHUNK_WORDS + LANES];
  uint64_t lanes[LANES] = {0};
  for (size_t row = 0; row < watched->rows; row++) {
    for (size_t done = 0; done < watched->width; done += CHUNK_WORDS * sizeof *words) {
      const int64_t bytes = fh_min((int64_t)(watched->width - done), CHUNK_WORDS * sizeof *words);
      const struct iovec from = {(char *)watched->source + row * watched->pitch + done, bytes};
      if (process_vm_readv(getpid(), &(struct iovec){words, bytes}, 1, &from, 1, 0) != bytes)
        return 0;
      memset((char *)words + bytes, 0, LANES * sizeof *words);
      for (int64_t i = 0; i * (int64_t)sizeof *words < bytes; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
          const uint64_t mixed = (lanes[lane] ^ words[i + lane]) * UINT64_C(0x9E3779B97F4A7C15);
          lanes[lane] = mixed ^ mixed >> 32;
        }
      }
    }
  }
  return fh_hash(fh_hash(fh_hash(lanes[0], lanes[1]), lanes[2]), lanes[3]);
}

static void conclude(int index) {
  const upload *watched = &uploads[index];
  if (digest_of(watched) != watched->digest) {
    fh_report_finding(
        &(fh_finding){FH_MISSING_SYNC, FH_WARNING, watched->call, "src", watched->stack,
                      .other = fh_stack_here(), .other_label = "the change was found",
                      .fix = "keep the buffer as it is until the stream has been synchronised; no "
                             "source says that an NPU copies it at once"},
        "src (%zu bytes of ordinary host memory) was changed or freed before this copy was waited "
        "for",
        watched->width * watched->rows);
  }
  uploads[index] = uploads[--upload_count];
}

void fh_check_finished_uploads(void) {
  for (int i = upload_count - 1; i >= 0; i--) {
    if (uploads[i].time <= fh_time_known(NULL, uploads[i].lane)) conclude(i);
  }
}

// A later copy may write the buffer, which is no change by the host.
static void conclude_those_under(const char *first, int64_t bytes) {
  for (int i = upload_count - 1; i >= 0; i--) {
    const upload *each = &uploads[i];
    const char *end = each->source + (each->rows - 1) * each->pitch + each->width;
    if (each->source < first + bytes && first < end) conclude(i);
  }
}

void fh_watch_upload(const fh_job *job) {
  const fh_work *work = job->work;
  const fh_transfer *transfer = &work->transfer;
  if (!job->will_run || !fh_is_checked(FH_MISSING_SYNC)) return;
  if (transfer->pageable[FH_DESTINATION]) {
    conclude_those_under(work->addresses[FH_DESTINATION],
                         fh_transfer_reach(transfer, FH_DESTINATION));
  }
  if (work->kind != FH_WORK_COPY || job->route != FH_ROUTE_STREAM ||
      !transfer->pageable[FH_SOURCE]) {
    return;
  }
  if (upload_count == MOST_UPLOADS) conclude(0);
  upload *added = &uploads[upload_count];
  *added =
      (upload){work->addresses[FH_SOURCE], work->call,        transfer->width,   transfer->rows,
               transfer->pitch[FH_SOURCE], .lane = job->lane, job->lane->latest, job->stack};
  added->digest = digest_of(added);
  upload_count += added->digest != 0;
}

void fh_forget_uploads(void) { upload_count = 0; }
