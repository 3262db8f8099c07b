#include "base/status.h"

#include <stdio.h>

#include "base/status_observer.h"
#include "base/utf8.h"

static _Thread_local char error_text[FH_ERROR_TEXT_BYTES];
static _Thread_local fh_status last_error;
static const fh_failure_observer *observer;

void fh_observe_failures(const fh_failure_observer *new_observer) { observer = new_observer; }

fh_status fh_vfail(fh_status code, const char *call, const char *format, va_list args) {
  // Formatted apart, because an argument may be the previous error text.
  char message[FH_ERROR_TEXT_BYTES - 128];
  vsnprintf(message, sizeof message, format, args);
  fh_keep_utf8(message);
  snprintf(error_text, sizeof error_text, "%.120s: %s", call, message);
  if (observer) observer->failed(code, call, message);
  return last_error = code;
}

fh_status fh_fail(fh_status code, const char *call, const char *format, ...) {
  va_list args;
  va_start(args, format);
  fh_vfail(code, call, format, args);
  va_end(args);
  return code;
}

const char *fh_error_text(void) { return error_text; }

const char *fh_explain_failure(void) {
  if (observer) observer->explained();
  return error_text;
}

fh_status fh_last_error(void) { return last_error; }

void fh_clear_last_error(void) { last_error = ACL_SUCCESS; }
