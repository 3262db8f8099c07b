// Work that a queue has accepted and has not yet given to CUDA, and the thread that gives it.
//
// CUDA's own host functions may make no CUDA call, and must not wait for what a later call does.
// ACL's may do both. So a host function never goes to CUDA: it waits here, with all that follows
// it, and runs on our own thread once the stream is idle. So does a collective, which waits for
// other processes.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <thread>

#include "device/cuda/core.h"

struct fh_signal {
  cudaEvent_t event;
  bool is_held = false;  // its record is in a backlog, so the event means nothing yet
};

namespace fh {

struct Dropper {
  void operator()(fh_work *work) const { services->drop_work(work); }
};
using Kept = std::unique_ptr<fh_work, Dropper>;

Kept keep(const fh_work &work);

class Backlog {
 public:
  // `issue` must not throw.
  explicit Backlog(std::function<void(const fh_work &)> issue) : issue_(std::move(issue)) {}
  Backlog(const Backlog &) = delete;
  ~Backlog();

  // False if the work can go to CUDA at once, which is then up to the caller.
  bool hold(const fh_work &work);

  // Until all that is held now has been issued. False if the deadline passed first.
  bool wait(int64_t deadline);

 private:
  void serve();

  std::function<void(const fh_work &)> issue_;
  std::deque<Kept> held_;  // the first may be running
  uint64_t issued_ = 0;
  std::thread thread_;  // which ends when nothing is held
  bool is_served_ = false;
};

// Until CUDA has been given the signal's record. False if the deadline passed first.
bool wait_until_issued(const fh_signal &signal, int64_t deadline);

}  // namespace fh
