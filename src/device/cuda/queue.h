// A queue is a CUDA stream, and the little that the host must remember of the work on it.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/cuda/backlog.h"
#include "device/cuda/fault.h"
#include "device/cuda/gpu.h"

struct fh_queue {
 public:
  explicit fh_queue(int device);  // which is current
  fh_queue(const fh_queue &) = delete;
  ~fh_queue();

  void submit(const fh_work &work);
  bool wait(int64_t deadline);  // false if the deadline passed first
  bool take_fault(uint64_t up_to, fh_fault_report *report);

 private:
  // What a launch reports bad data in, and the event that says when to look.
  struct Ticket {
    fh::Faults faults;
    cudaEvent_t finished = nullptr;
    bool is_clear = false;
  };
  struct Pending {
    fh::Kept work;
    Ticket ticket;
  };
  struct Fault {
    uint64_t sequence;
    fh_fault_report report;
  };

  void issue(const fh_work &work);
  void issue_held(const fh_work &work);
  void launch(const fh_work &work);
  bool wait_for_stream(int64_t deadline);
  Ticket take_ticket();
  void add_tickets();
  void note_fault(const Pending &finished);
  void collect();
  bool has_faulted();

  fh::Gpu &gpu_;
  cudaStream_t stream_ = nullptr;

  std::mutex mutex_;  // for this group
  std::deque<Pending> pending_;
  std::vector<Ticket> spare_tickets_;
  std::vector<fh::Faults> ticket_blocks_;
  std::optional<Fault> fault_;

  fh::Backlog backlog_;
};

namespace fh {

void transfer(const fh_work &work, cudaStream_t stream);
bool wait_for(const fh_signal &signal, int64_t deadline);

}  // namespace fh
