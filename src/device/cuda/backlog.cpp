#include "device/cuda/backlog.h"

#include <condition_variable>
#include <mutex>
#include <system_error>

namespace fh {
namespace {

// For every backlog and signal, since a wait in one backlog is for a record in another.
std::mutex mutex;
auto &changed = *new std::condition_variable;

template <class Condition>
bool wait_until(std::unique_lock<std::mutex> &lock, int64_t deadline, Condition condition) {
  if (deadline == FH_FOREVER) return changed.wait(lock, condition), true;
  return changed.wait_for(lock, std::chrono::nanoseconds(deadline - services->now()), condition);
}

}  // namespace

Kept keep(const fh_work &work) {
  Kept kept(services->keep_work(&work));
  if (!kept) throw std::bad_alloc();
  return kept;
}

Backlog::~Backlog() {
  if (thread_.joinable()) thread_.join();
}

bool Backlog::hold(const fh_work &work) {
  const std::lock_guard lock(mutex);
  if (held_.empty()) {
    const bool awaits_held = work.kind == FH_WORK_WAIT && work.signal->is_held;
    if (work.kind != FH_WORK_HOST && !fh_group_of(&work) && !awaits_held) return false;
  }
  if (!is_served_) {
    if (thread_.joinable()) thread_.join();
    try {
      thread_ = std::thread(&Backlog::serve, this);
    } catch (const std::system_error &) {
      throw std::bad_alloc();
    }
    is_served_ = true;
  }
  held_.push_back(keep(work));
  if (work.kind == FH_WORK_RECORD) work.signal->is_held = true;
  return true;
}

// Work is run and dropped outside the lock, since either can call anything.
void Backlog::serve() {
  std::unique_lock lock(mutex);
  while (!held_.empty()) {
    Kept work = std::move(held_.front());
    if (work->kind == FH_WORK_WAIT) changed.wait(lock, [&] { return !work->signal->is_held; });
    lock.unlock();
    issue_(*work);
    if (work->kind == FH_WORK_RECORD) {
      const std::lock_guard briefly(mutex);
      work->signal->is_held = false;
    }
    work.reset();
    lock.lock();
    held_.pop_front();
    issued_++;
    changed.notify_all();
  }
  is_served_ = false;
}

bool Backlog::wait(int64_t deadline) {
  std::unique_lock lock(mutex);
  const uint64_t last = issued_ + held_.size();
  return wait_until(lock, deadline, [&] { return issued_ >= last; });
}

bool wait_until_issued(const fh_signal &signal, int64_t deadline) {
  std::unique_lock lock(mutex);
  return wait_until(lock, deadline, [&] { return !signal.is_held; });
}

}  // namespace fh
