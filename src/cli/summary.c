#include "cli/summary.h"

#include <dirent.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/launch.h"
#include "cli/text.h"
#include "trace/summary.h"

char *fh_summaries_begin(void) {
  const char *parent = getenv("TMPDIR");
  char *folder = fh_format("%s/foothill-summary-XXXXXX", parent && *parent ? parent : P_tmpdir);
  if (!mkdtemp(folder)) err(FH_EXIT_TROUBLE, "cannot create %s", folder);
  fh_launch_set_path(FH_SUMMARY_VARIABLE, folder);
  return folder;
}

static int by_falling_time(const void *left, const void *right) {
  const fh_summary_row *a = left, *b = right;
  return (a->nanoseconds < b->nanoseconds) - (a->nanoseconds > b->nanoseconds);
}

static void print_summary(fh_summary *summary) {
  fh_summary_row *const rows = summary->rows, *const end = rows + summary->row_count;
  qsort(rows, summary->row_count, sizeof *rows, by_falling_time);
  double total = 1;
  for (const fh_summary_row *row = rows; row < end; row++) total += (double)row->nanoseconds;
  fprintf(stderr, "foothill: summary of %s\n%-40s %10s %12s %12s %7s\n", summary->process,
          "operator", "calls", "total ms", "mean us", "share");
  for (const fh_summary_row *row = rows; row < end; row++) {
    const double time = (double)row->nanoseconds;
    fprintf(stderr, "%-40s %10" PRId64 " %12.3f %12.2f %6.1f%%\n", row->name, row->calls,
            time * 1e-6, time * 1e-3 / (double)row->calls, 100 * time / total);
  }
  fprintf(stderr, "peak device memory: %" PRIu64 " bytes (%.1f MiB)\n", summary->peak_bytes,
          (double)summary->peak_bytes / (1 << 20));
}

static void print_and_remove(const char *path) {
  static fh_summary summary;
  FILE *file = fopen(path, "r");
  if (!file) return;
  if (fread(&summary, sizeof summary, 1, file) == 1) print_summary(&summary);
  fclose(file);
  unlink(path);
}

static int is_file(const struct dirent *entry) { return entry->d_name[0] != '.'; }

void fh_summaries_end(char *folder) {
  struct dirent **entries = NULL;
  const int count = scandir(folder, &entries, is_file, versionsort);
  for (int i = 0; i < count; i++) {
    char *path = fh_format("%s/%s", folder, entries[i]->d_name);
    print_and_remove(path);
    free(path);
    free(entries[i]);
  }
  free(entries);
  rmdir(folder);
  free(folder);
}
