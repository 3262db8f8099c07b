// Copies and fills. Each becomes one work item; the range table says what the pointers are.
#include "runtime/capture.h"
#include "runtime/init.h"
#include "runtime/ranges.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/submit.h"
#include "runtime/wait.h"

// Stands for the stream of a synchronous call.
static char no_stream;
#define SYNCHRONOUS ((aclrtStream)&no_stream)

// A pointer that the table lacks is the host's, unless the copy's kind calls it the device's.
static bool is_pageable(const void *address, bool called_device) {
  fh_extent extent;
  return !(called_device && fh_runtime.backend->reads_host_memory) &&
         !fh_range_find(address, &extent);
}

// A pageable source is read at once, so a queued copy that writes to it has to finish first.
static aclError settle_source(fh_stream *stream, const fh_work *work) {
  if (!work->transfer.pageable[FH_SOURCE] || stream->capture || !fh_pageable_writes_pending()) {
    return ACL_SUCCESS;
  }
  aclError status = fh_require_may_wait();
  if (status) return status;
  return fh_runtime.backend->wait_queue(stream->queue, FH_FOREVER);
}

static aclError submit_transfer(fh_work *work, aclrtStream handle) {
  bool empty = work->transfer.width == 0 || work->transfer.rows == 0;
  aclError status = ACL_SUCCESS;
  if (handle == SYNCHRONOUS) {
    if (work->kind == FH_WORK_COPY && (status = fh_require_thread_not_capturing())) return status;
    return empty ? ACL_SUCCESS : fh_submit_synchronous(work);
  }
  fh_stream *stream = NULL;
  if ((status = fh_stream_find(handle, &stream))) return status;
  if (empty) return ACL_SUCCESS;
  if ((status = settle_source(stream, work))) return status;
  return fh_submit(stream, work);
}

static aclError require_addressable(size_t pitch, size_t width, size_t rows) {
  int64_t span = 0;
  if (rows == 0 || (!__builtin_mul_overflow(pitch, rows - 1, &span) &&
                    !__builtin_add_overflow(span, width, &span))) {
    return ACL_SUCCESS;
  }
  return fh_reject(ACL_ERROR_INVALID_PARAM,
                   "%zu rows of %zu bytes, %zu apart, exceed the address space", rows, width,
                   pitch);
}

static aclError copy(void *dst, const void *src, fh_transfer transfer, aclrtMemcpyKind kind,
                     aclrtStream stream) {
  aclError status = fh_require_at_most((int)kind, ACL_MEMCPY_INTER_DEVICE_TO_DEVICE, "kind");
  if (status) return status;
  if (transfer.width > 0 && transfer.rows > 0) {
    if ((status = fh_require(dst, "dst"))) return status;
    if ((status = fh_require(src, "src"))) return status;
  }
  if ((status = require_addressable(transfer.pitch[FH_DESTINATION], transfer.width, transfer.rows)))
    return status;
  if ((status = require_addressable(transfer.pitch[FH_SOURCE], transfer.width, transfer.rows)))
    return status;
  bool within_device =
      kind == ACL_MEMCPY_DEVICE_TO_DEVICE || kind >= ACL_MEMCPY_INNER_DEVICE_TO_DEVICE;
  bool to_device = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE;
  transfer.pageable[FH_DESTINATION] = is_pageable(dst, within_device || to_device);
  transfer.pageable[FH_SOURCE] =
      is_pageable(src, within_device || kind == ACL_MEMCPY_DEVICE_TO_HOST);

  void *addresses[] = {dst, (void *)src};
  char *memory[2] = {0};
  fh_work work = {.kind = FH_WORK_COPY,
                  .call = fh_current_call(),
                  .operand_count = 2,
                  .addresses = addresses,
                  .memory = memory,
                  .transfer = transfer};
  return submit_transfer(&work, stream);
}

static aclError require_fits(size_t bytes, const char *bytes_name, size_t room,
                             const char *room_name) {
  if (bytes <= room) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_INVALID_PARAM, "%s is %zu; wanted at most %s, which is %zu",
                   bytes_name, bytes, room_name, room);
}

static aclError copy_1d(const char *call, void *dst, size_t room, const void *src, size_t count,
                        aclrtMemcpyKind kind, aclrtStream stream) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = require_fits(count, "count", room, "destMax"))) return status;
  return copy(dst, src, (fh_transfer){.width = count, .rows = 1, .pitch = {count, count}}, kind,
              stream);
}

static aclError copy_2d(const char *call, void *dst, size_t dpitch, const void *src, size_t spitch,
                        size_t width, size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = require_fits(width, "width", dpitch, "dpitch"))) return status;
  if ((status = require_fits(width, "width", spitch, "spitch"))) return status;
  return copy(dst, src, (fh_transfer){.width = width, .rows = height, .pitch = {dpitch, spitch}},
              kind, stream);
}

static aclError fill(const char *call, void *address, size_t room, int32_t value, size_t count,
                     aclrtStream stream) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = require_fits(count, "count", room, "maxCount"))) return status;
  if ((status = require_addressable(count, count, 1))) return status;
  if (count > 0 && (status = fh_require(address, "ptr"))) return status;
  char *memory = NULL;
  fh_work work = {.kind = FH_WORK_FILL,
                  .call = call,
                  .operand_count = 1,
                  .addresses = &address,
                  .memory = &memory,
                  .transfer = {.width = count,
                               .rows = 1,
                               .pitch = {count},
                               .pageable = {is_pageable(address, false)},
                               .value = (uint8_t)value}};
  return submit_transfer(&work, stream);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                     aclrtMemcpyKind kind) {
  return copy_1d(__func__, dst, destMax, src, count, kind, SYNCHRONOUS);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return copy_1d(__func__, dst, destMax, src, count, kind, stream);
}

aclError aclrtMemcpyAsyncWithCondition(void *dst, size_t destMax, const void *src, size_t count,
                                       aclrtMemcpyKind kind, aclrtStream stream) {
  return copy_1d(__func__, dst, destMax, src, count, kind, stream);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
  return copy_2d(__func__, dst, dpitch, src, spitch, width, height, kind, SYNCHRONOUS);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  return copy_2d(__func__, dst, dpitch, src, spitch, width, height, kind, stream);
}

aclError aclrtMemset(void *ptr, size_t maxCount, int32_t value, size_t count) {
  return fill(__func__, ptr, maxCount, value, count, SYNCHRONOUS);
}

aclError aclrtMemsetAsync(void *ptr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  return fill(__func__, ptr, maxCount, value, count, stream);
}
