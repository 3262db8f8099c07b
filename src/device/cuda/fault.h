// How kernels report bad data without trapping, which would cost the program its context.
#pragma once

#include "device/cuda/core.h"

namespace fh {

// In device memory, and zero until a kernel finds a fault.
struct FaultState {
  unsigned long long priority;  // of the fault in the record
  int lock;
};

// A launch's kernels run in stages. A fault stops those of later stages, but not of its own.
struct Faults {
  static constexpr int kOperandBits = 4, kPositionBits = 44;
  static constexpr int kStageShift = kOperandBits + kPositionBits;
  static constexpr uint32_t kLastStage = (1 << (64 - kStageShift)) - 2;

  FaultState *state = nullptr;
  fh_fault *record = nullptr;  // in pinned host memory
  uint32_t stage = 0;

  // Highest for the lowest position, then for the first operand, and never zero.
  FH_SHARED uint64_t priority_of(const fh_fault &fault, int operand) const {
    constexpr int64_t kLast = (INT64_C(1) << kPositionBits) - 1;
    const uint64_t position = fault.position < kLast ? fault.position : kLast;
    return ~(uint64_t(stage) << kStageShift | position << kOperandBits | operand);
  }

  // The complement of a priority is below this if the fault is from an earlier stage.
  FH_SHARED uint64_t stage_limit() const { return uint64_t(stage) << kStageShift; }

  FH_SHARED bool stop_this_stage() const { return stage > 0 && ~state->priority < stage_limit(); }
};

}  // namespace fh
