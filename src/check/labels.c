#include "check/labels.h"

#include <search.h>
#include <stdlib.h>

#include "check/options.h"

static int compare(const void *left, const void *right) {
  const fh_label *a = left, *b = right;
  return a->end <= b->first ? -1 : b->end <= a->first;
}

static fh_label *find_any(fh_labels *const *labels, int64_t first, int64_t end) {
  if (first >= end) return NULL;
  fh_label **node = tfind(&(fh_label){first, end}, (void *const *)labels, compare);
  return node ? *node : NULL;
}

static void insert(fh_labels **labels, fh_label label) {
  if (label.first >= label.end) return;
  fh_label *made = fh_check_need(malloc(sizeof *made));
  *made = label;
  fh_check_need(tsearch(made, (void **)labels, compare));
}

void fh_labels_erase(fh_labels **labels, int64_t first, int64_t end) {
  for (fh_label *found; (found = find_any(labels, first, end));) {
    fh_label before = *found, after = *found;
    before.end = first;
    after.first = end;
    tdelete(found, (void **)labels, compare);
    free(found);
    insert(labels, before);
    insert(labels, after);
  }
}

void fh_labels_add(fh_labels **labels, fh_label label) {
  fh_label *found = find_any(labels, label.first, label.end);
  if (found && found->first == label.first && found->end == label.end) {
    *found = label;
    return;
  }
  fh_labels_erase(labels, label.first, label.end);
  insert(labels, label);
}

void fh_labels_destroy(fh_labels **labels) {
  tdestroy(*labels, free);
  *labels = NULL;
}

const fh_label *fh_labels_find(fh_labels *const *labels, int64_t first, int64_t end) {
  const fh_label *lowest = NULL;
  for (const fh_label *found; (found = find_any(labels, first, end)); end = found->first) {
    lowest = found;
  }
  return lowest;
}
