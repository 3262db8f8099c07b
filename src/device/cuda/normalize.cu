// normalize and softmax. Each pass reads the row again, from the cache.

#include "device/cuda/rows.h"

extern "C" {
#include "prim/normalize.h"
#include "prim/softmax.h"
}

namespace fh {
namespace {

template <class Access>
struct Normalize : Rows<FH_NORMALIZE_OPERANDS> {
  using NeedsRegisters = std::bool_constant<(Access::kLanes == 1)>;
  using T = typename Access::Value;
  using Values = typename Access::Values;
  using Place = Offsets<FH_NORMALIZE_OPERANDS>;

  T size, epsilon;
  bool centred;

  __device__ bool has(int i) const { return operands[i].data; }
  __device__ Values load(const Place &place, int i = FH_NORMALIZE_INPUT) const {
    return Access::load(operands[i], place[i]);
  }

  // One T cannot hold a large mean closely enough to subtract it from values that are near it.
  struct Mean {
    T rough, rest;
  };

  __device__ Values deviations(const Place &place, const Mean &mean) const {
    const Values x = load(place);
    return Values::of([&](int i) { return x[i] - mean.rough - mean.rest; });
  }

  __device__ T mean_deviation(const Team &team, const Place &row, const Mean &from) const {
    return sum<T>(team, row, [&](const Place &place) { return deviations(place, from).sum(); }) /
           size;
  }

  // For rows whose squares overflow or underflow.
  __device__ T rstd_in_fp64(const Team &team, const Place &row, const Mean &mean) const {
    const double squares = sum<double>(team, row, [&](const Place &place) {
      const Values x = deviations(place, mean);
      double total = 0;
      for (int i = 0; i < Access::kLanes; i++) total += double(x[i]) * x[i];
      return total;
    });
    return T(1 / std::sqrt(squares / size + epsilon));
  }

  __device__ void write(const Place &place, const Mean &mean, T rstd) const {
    const Values x = deviations(place, mean);
    Values y = Values::of([&](int i) { return x[i] * rstd; });
    if (has(FH_NORMALIZE_WEIGHT)) {
      const Values weight = load(place, FH_NORMALIZE_WEIGHT);
      y = Values::of([&](int i) { return y[i] * weight[i]; });
    }
    if (has(FH_NORMALIZE_BIAS)) {
      const Values bias = load(place, FH_NORMALIZE_BIAS);
      y = Values::of([&](int i) { return y[i] + bias[i]; });
    }
    Access::store(operands[FH_NORMALIZE_OUT], place[FH_NORMALIZE_OUT], y);
  }

  __device__ void write_statistic(const Place &row, int i, T value) const {
    if (has(i)) Strided<T>::store(operands[i], row[i], {value});
  }

  __device__ void operator()(const Team &team, int64_t number) const {
    const Place row = rows(number);
    Mean mean = {};
    if (centred && size > 0) {
      mean.rough = mean_deviation(team, row, mean);
      if (std::isfinite(mean.rough)) mean.rest = mean_deviation(team, row, mean);
    }
    const T squares = sum<T>(team, row, [&](const Place &place) {
      const Values x = deviations(place, mean);
      return Values::of([&](int i) { return x[i] * x[i]; }).sum();
    });
    const T spread = squares / size + epsilon;
    const bool is_in_range = spread > T(0x1p-90) && spread < INFINITY;
    const T rstd = is_in_range ? 1 / std::sqrt(spread) : rstd_in_fp64(team, row, mean);
    team.each([&](int member) {
      visit(team, member, row, [&](const Place &place) { write(place, mean, rstd); });
      if (member != 0) return;
      write_statistic(row, FH_NORMALIZE_MEAN, mean.rough + mean.rest);
      write_statistic(row, FH_NORMALIZE_RSTD, rstd);
    });
  }
};

// The maximum ignores NaN. Each row that must be NaN gets one in its sum.
template <class Access>
struct Softmax : Rows<FH_SOFTMAX_OPERANDS> {
  using T = typename Access::Value;
  using Values = typename Access::Values;
  using Place = Offsets<FH_SOFTMAX_OPERANDS>;

  bool logarithm;

  __device__ Values load(const Place &place) const {
    return Access::load(operands[FH_SOFTMAX_INPUT], place[FH_SOFTMAX_INPUT]);
  }

  __device__ T maximum(const Team &team, const Place &row) const {
    const auto part = [&](int member) {
      T largest = -INFINITY;
      visit(team, member, row, [&](const Place &place) {
        const Values x = load(place);
#pragma unroll
        for (int i = 0; i < Access::kLanes; i++) largest = std::fmax(largest, x[i]);
      });
      return largest;
    };
    return team.fold(part, [](T a, T b) { return std::fmax(a, b); });
  }

  __device__ void operator()(const Team &team, int64_t number) const {
    const Place row = rows(number);
    const T largest = maximum(team, row);
    const T total = sum<T>(team, row, [&](const Place &place) {
      const Values x = load(place);
      return Values::of([&](int i) { return std::exp(x[i] - largest); }).sum();
    });
    const T factor = logarithm ? std::log(total) : 1 / total;
    const auto finish = [&](T shifted) {
      return logarithm ? shifted - factor : std::exp(shifted) * factor;
    };
    team.each([&](int member) {
      visit(team, member, row, [&](const Place &place) {
        const Values x = load(place);
        Access::store(operands[FH_SOFTMAX_OUT], place[FH_SOFTMAX_OUT],
                      Values::of([&](int i) { return finish(x[i] - largest); }));
      });
    });
  }
};

}  // namespace

static void run_normalize(Launch &launch, const fh_step &step) {
  const auto &params = params_of<fh_normalize_params>(step);
  Tensor tensors[FH_NORMALIZE_OPERANDS];
  for (int i = 0; i < FH_NORMALIZE_OPERANDS; i++) tensors[i] = launch.operand(step, i);
  const RowLayout layout(tensors, FH_NORMALIZE_MEAN, params.row_rank);
  layout.with_access(tensors[FH_NORMALIZE_INPUT].dtype == ACL_DOUBLE, [&](auto access) {
    using T = typename decltype(access)::Value;
    const Normalize<decltype(access)> kernel = {
        layout.in_packs(access.kLanes), T(layout.row_size()), T(params.epsilon), params.centred};
    for_each_team(launch, layout.row_count(), layout.team_size(access.kLanes), kernel);
  });
}

static void run_softmax(Launch &launch, const fh_step &step) {
  const Tensor tensors[] = {launch.operand(step, FH_SOFTMAX_INPUT),
                            launch.operand(step, FH_SOFTMAX_OUT)};
  const RowLayout layout(tensors, FH_SOFTMAX_OPERANDS, 1);
  const bool needs_double = tensors[0].dtype == ACL_DOUBLE || tensors[1].dtype == ACL_DOUBLE;
  layout.with_access(needs_double, [&](auto access) {
    const Softmax<decltype(access)> kernel = {layout.in_packs(access.kLanes),
                                              params_of<fh_softmax_params>(step).logarithm};
    for_each_team(launch, layout.row_count(), layout.team_size(access.kLanes), kernel);
  });
}

const Driver fh_cuda_normalize = {run_normalize};
const Driver fh_cuda_softmax = {run_softmax};

}  // namespace fh
