#include "device/cuda/queue.h"

#include <cstdio>
#include <thread>

#include "device/cuda/launch.h"

namespace fh {
namespace {

constexpr int kTicketsPerBlock = 256;
constexpr auto kPollInterval = std::chrono::microseconds(50);

bool is_done(cudaError_t answer) {
  if (answer == cudaErrorNotReady) return false;
  check(answer, "in queued work");
  return true;
}

// CUDA has no timed wait.
template <class Query>
bool poll(int64_t deadline, Query query) {
  while (!is_done(query())) {
    if (services->now() >= deadline) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
  return true;
}

void fill(const fh_work &work, cudaStream_t stream) {
  const fh_transfer &rows = work.transfer;
  const bool is_pageable = rows.pageable[FH_DESTINATION];
  if (is_pageable) check(cudaStreamSynchronize(stream), "in queued work");
  for (size_t row = 0; row < rows.rows; row++) {
    char *to = work.memory[FH_DESTINATION] + row * rows.pitch[FH_DESTINATION];
    if (is_pageable) {
      memset(to, rows.value, rows.width);
    } else {
      check(cudaMemsetAsync(to, rows.value, rows.width, stream), "to fill memory");
    }
  }
}

}  // namespace

void transfer(const fh_work &work, cudaStream_t stream) {
  if (work.kind == FH_WORK_FILL) return fill(work, stream);
  const fh_transfer &rows = work.transfer;
  char *to = work.memory[FH_DESTINATION];
  const char *from = work.memory[FH_SOURCE];
  const size_t to_pitch = rows.pitch[FH_DESTINATION], from_pitch = rows.pitch[FH_SOURCE];
  if (rows.rows > 1 && to_pitch <= INT32_MAX && from_pitch <= INT32_MAX) {  // CUDA's largest pitch
    return check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, rows.width, rows.rows,
                                   cudaMemcpyDefault, stream),
                 "to copy");
  }
  for (size_t row = 0; row < rows.rows; row++) {
    check(cudaMemcpyAsync(to + row * to_pitch, from + row * from_pitch, rows.width,
                          cudaMemcpyDefault, stream),
          "to copy");
  }
}

bool wait_for(const fh_signal &signal, int64_t deadline) {
  if (!wait_until_issued(signal, deadline)) return false;
  if (deadline == FH_FOREVER) return is_done(cudaEventSynchronize(signal.event));
  return poll(deadline, [&] { return cudaEventQuery(signal.event); });
}

}  // namespace fh

using namespace fh;

// The runtime orders streams after the default one itself, so none is CUDA's default stream.
fh_queue::fh_queue(int device)
    : gpu_(Gpu::get(device)), backlog_([this](const fh_work &work) { issue_held(work); }) {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "to create a stream");
}

fh_queue::~fh_queue() {
  for (const Pending &pending : pending_) unreported(cudaEventDestroy(pending.ticket.finished));
  for (const Ticket &ticket : spare_tickets_) {
    if (ticket.finished) unreported(cudaEventDestroy(ticket.finished));
  }
  for (const Faults &block : ticket_blocks_) {
    if (block.state) unreported(cudaFree(block.state));
    if (block.record) unreported(cudaFreeHost(block.record));
  }
  unreported(cudaStreamDestroy(stream_));
}

// With unified addressing, kernels reach pinned memory at the host's own address.
void fh_queue::add_tickets() {
  Faults &block = ticket_blocks_.emplace_back();
  check(cudaMalloc(reinterpret_cast<void **>(&block.state), kTicketsPerBlock * sizeof(FaultState)),
        "to allocate fault records");
  check(cudaHostAlloc(reinterpret_cast<void **>(&block.record), kTicketsPerBlock * sizeof(fh_fault),
                      cudaHostAllocMapped),
        "to allocate fault records");
  spare_tickets_.reserve(ticket_blocks_.size() * kTicketsPerBlock);
  for (int i = 0; i < kTicketsPerBlock; i++) {
    spare_tickets_.push_back({{block.state + i, block.record + i}});
  }
}

fh_queue::Ticket fh_queue::take_ticket() {
  const std::lock_guard lock(mutex_);
  if (spare_tickets_.empty()) add_tickets();
  Ticket &spare = spare_tickets_.back();
  if (!spare.finished) {
    check(cudaEventCreateWithFlags(&spare.finished, cudaEventDisableTiming), "to create an event");
  }
  if (!spare.is_clear) {
    check(cudaMemsetAsync(spare.faults.state, 0, sizeof(FaultState), stream_), "to fill memory");
    spare.faults.record->kind = FH_FAULT_NONE;
    spare.is_clear = true;
  }
  const Ticket ticket = spare;
  spare_tickets_.pop_back();
  return ticket;
}

void fh_queue::note_fault(const Pending &finished) {
  const fh_plan *plan = finished.work->launch.plan;
  const fh_fault *fault = finished.ticket.faults.record;
  fault_ = {
      finished.work->sequence,
      {ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, *fault, plan->name, services->fault_text(plan, fault)}};
}

// Work is dropped outside the lock, since that can release anything.
void fh_queue::collect() {
  for (;;) {
    Kept finished;
    const std::lock_guard lock(mutex_);
    if (pending_.empty()) return;
    Pending &oldest = pending_.front();
    if (!is_done(cudaEventQuery(oldest.ticket.finished))) return;
    oldest.ticket.is_clear = oldest.ticket.faults.record->kind == FH_FAULT_NONE;
    if (!oldest.ticket.is_clear && !fault_) note_fault(oldest);
    spare_tickets_.push_back(oldest.ticket);
    finished = std::move(oldest.work);
    pending_.pop_front();
  }
}

// Only the GPU knows whether a pending launch faults, so this waits for it.
bool fh_queue::has_faulted() {
  std::unique_lock lock(mutex_);
  const bool is_unknown = !pending_.empty();
  lock.unlock();
  if (is_unknown) wait_for_stream(FH_FOREVER);
  lock.lock();
  return fault_.has_value();
}

// One that may fault is kept until the GPU has finished with it. Even if it fails here, part of it
// may be running.
void fh_queue::launch(const fh_work &work) {
  if (!may_fault(*work.launch.plan)) return Launch(gpu_, stream_, work, {}).run();
  collect();
  Pending pending = {keep(work), take_ticket()};
  const aclError status =
      guarded([&] { Launch(gpu_, stream_, work, pending.ticket.faults).run(); });
  check(cudaEventRecord(pending.ticket.finished, stream_), "to record an event");
  const std::lock_guard lock(mutex_);
  pending_.push_back(std::move(pending));
  if (status != ACL_SUCCESS) throw Failure{status};
}

void fh_queue::issue(const fh_work &work) {
  const OnDevice current(gpu_.device());
  if (work.skipped_after_fault && has_faulted()) return;
  switch (work.kind) {
    case FH_WORK_LAUNCH:
      return launch(work);
    case FH_WORK_COPY:
    case FH_WORK_FILL:
      return transfer(work, stream_);
    case FH_WORK_RECORD:
      return check(cudaEventRecord(work.signal->event, stream_), "to record an event");
    case FH_WORK_WAIT:
      return check(cudaStreamWaitEvent(stream_, work.signal->event, 0), "to wait for an event");
    case FH_WORK_HOST:
      wait_for_stream(FH_FOREVER);
      return services->call_host_function(work.host.function, work.host.argument);
  }
}

// The call that made this work has returned, so a failure is left for a later wait to report.
void fh_queue::issue_held(const fh_work &work) {
  fh_fault_report report = {guarded([&] { issue(work); }), {}, work.call};
  if (report.code == ACL_SUCCESS) return;
  snprintf(report.text.text, sizeof report.text.text, "%s", services->error_text());
  const std::lock_guard lock(mutex_);
  if (!fault_) fault_ = {work.sequence, report};
}

void fh_queue::submit(const fh_work &work) {
  if (!backlog_.hold(work)) issue(work);
}

bool fh_queue::wait_for_stream(int64_t deadline) {
  const bool is_idle = deadline == FH_FOREVER
                           ? is_done(cudaStreamSynchronize(stream_))
                           : poll(deadline, [&] { return cudaStreamQuery(stream_); });
  collect();
  return is_idle;
}

bool fh_queue::wait(int64_t deadline) {
  return backlog_.wait(deadline) && wait_for_stream(deadline);
}

// If the context is lost, the wait that came before this has said so.
bool fh_queue::take_fault(uint64_t up_to, fh_fault_report *report) {
  guarded([&] { collect(); });
  const std::lock_guard lock(mutex_);
  if (!fault_ || fault_->sequence > up_to) return false;
  *report = fault_->report;
  fault_.reset();
  return true;
}
