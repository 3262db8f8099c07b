// reduce. When there are too few rows to fill the GPU, each is cut into pieces and a second kernel
// folds their totals. The cuts depend on the views alone, so results repeat.

#include "device/cuda/rows.h"

extern "C" {
#include "prim/reduce.h"
#include "prim/scaled.h"
}

namespace fh {
namespace {

FH_SHARED double wrapping_sum(double a, double b) { return a + b; }
FH_SHARED int64_t wrapping_sum(int64_t a, int64_t b) { return int64_t(uint64_t(a) + uint64_t(b)); }

constexpr int64_t kThreadsToFill = 1 << 18, kLeastPacksPerThread = 16;

FH_SHARED bool needs_powers(const fh_reduce_params &params) {
  const double order = params.order;
  return params.op == FH_REDUCE_NORM && order != 0 && order != 1 && order != 2 &&
         !std::isinf(order);
}

template <class Wide>
struct Total {
  Wide value;
  // Of an extreme, and INT64_MAX before there is one; a product's exponent; or the bits of what
  // rounding took from a sum of FP64 elements.
  int64_t position;
};

// Knuth's two-sum, since no wider type exists.
FH_SHARED Total<double> compensated_sum(const Total<double> &a, const Total<double> &b) {
  const double sum = a.value + b.value, from_b = sum - a.value;
  const double lost = (a.value - (sum - from_b)) + (b.value - from_b);
  const double all = lost + from_bits<double>(a.position) + from_bits<double>(b.position);
  return {sum, std::isfinite(all) ? int64_t(to_bits(all)) : 0};
}

FH_SHARED Total<double> product(const Total<double> &a, const Total<double> &b) {
  const fh_scaled both = fh_scaled_product({a.value, a.position}, {b.value, b.position});
  return {both.value, both.exponent};
}

FH_SHARED Total<int64_t> product(const Total<int64_t> &a, const Total<int64_t> &b) {
  return {int64_t(uint64_t(a.value) * uint64_t(b.value)), 0};
}

// In FP64 or INT64. Only kernels for FP64 work have the code for norms that need `pow`.
template <class T>
struct Fold {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;

  fh_reduce_params params;
  bool takes_extreme;

  __device__ bool takes_powers() const { return std::is_same_v<T, double> && needs_powers(params); }
  __device__ Total<Wide> nothing() const { return {Wide(multiplies()), place(INT64_MAX)}; }
  __device__ int64_t place(int64_t position) const {
    return takes_extreme && !multiplies() ? position : 0;
  }
  __device__ bool multiplies() const { return params.op == FH_REDUCE_PRODUCT; }
  __device__ bool takes_minimum() const {
    return params.op == FH_REDUCE_MIN || params.op == FH_REDUCE_ARGMIN;
  }

  __device__ Total<Wide> operator()(const Total<Wide> &a, const Total<Wide> &b) const {
    if (multiplies()) return product(a, b);
    if constexpr (std::is_same_v<T, double>) {
      if (!takes_extreme) return compensated_sum(a, b);
    }
    if (!takes_extreme) return {wrapping_sum(a.value, b.value), 0};
    const bool a_is_first = a.position < b.position;
    const Total<Wide> first = a_is_first ? a : b, second = a_is_first ? b : a;
    const bool leads = takes_minimum() ? first.value <= second.value : first.value >= second.value;
    const bool stays = second.position == INT64_MAX || leads || first.value != first.value;
    return stays ? first : second;
  }

  // The least magnitude is found as the largest of their negatives.
  __device__ Wide term(Wide x) const {
    if constexpr (std::is_floating_point_v<Wide>) {
      if (params.op != FH_REDUCE_NORM) return x;
      if (params.order == 2) return x * x;
      if (params.order == 0) return x != 0;
      if (params.order == -INFINITY) return -std::fabs(x);
      if (takes_powers()) return std::pow(std::fabs(x), params.order);
      return std::fabs(x);
    } else {
      return x;
    }
  }

  __device__ Wide finish(const Total<Wide> &folded) const {
    Wide total = folded.value;
    if constexpr (std::is_same_v<T, double>) {
      if (!takes_extreme) total += from_bits<double>(folded.position);
    }
    if constexpr (std::is_floating_point_v<Wide>) {
      if (multiplies()) return fh_scaled_value({total, folded.position});
      if (params.op == FH_REDUCE_SUM) return total / params.divisor;
      if (params.op != FH_REDUCE_NORM) return total;
      if (params.order == 2) return std::sqrt(total);
      if (takes_powers()) return std::pow(total, 1 / params.order);
      return std::fabs(total);
    } else {
      return total;
    }
  }

  __device__ void store(const Operand &out, int64_t offset, const Total<Wide> &total) const {
    if (params.op == FH_REDUCE_ARGMAX || params.op == FH_REDUCE_ARGMIN)
      return Strided<int64_t>::store(out, offset, {total.position});
    Strided<Wide>::store(out, offset, {finish(total)});
  }
};

template <class T>
struct Reduction : Rows<FH_REDUCE_OPERANDS> {
  using Wide = typename Fold<T>::Wide;

  Fold<T> fold;
  Divisor row_count;
  int64_t pieces, piece_size;  // in packs
  Total<Wide> *partial;        // [pieces, rows]; null for one piece

  __device__ void store(int64_t row, const Total<Wide> &total) const {
    fold.store(operands[FH_REDUCE_OUT], rows(row)[FH_REDUCE_OUT], total);
  }
};

template <class Access>
struct FoldPieces {
  using Values = typename Access::Values;
  using Wide = typename Fold<typename Access::Value>::Wide;

  Reduction<typename Access::Value> job;

  __device__ Total<Wide> fold_pack(const Offsets<FH_REDUCE_OPERANDS> &row, int64_t place) const {
    const auto offsets = job.places(place);
    const auto load = [&](int i) { return Access::load(job.operands[i], row[i] + offsets[i]); };
    Values x = load(FH_REDUCE_INPUT);
    if constexpr (std::is_floating_point_v<Wide>) {
      if (job.operands[FH_REDUCE_FACTOR].data) {
        const Values factor = load(FH_REDUCE_FACTOR);
        const bool subtracts = job.fold.params.op == FH_REDUCE_NORM;
        x = Values::of([&](int i) { return subtracts ? x[i] - factor[i] : x[i] * factor[i]; });
      }
    }
    if (job.fold.params.op == FH_REDUCE_SUM) {
      // A sum that overflows its own type is taken again below, in FP64.
      const Wide sum = x.sum();
      if (std::isfinite(double(sum))) return {sum, 0};
    }
    Total<Wide> total = job.fold.nothing();
#pragma unroll
    for (int i = 0; i < Access::kLanes; i++) {
      total = job.fold(total, {job.fold.term(x[i]), job.fold.place(place * Access::kLanes + i)});
    }
    return total;
  }

  __device__ void operator()(const Team &team, int64_t number) const {
    const int64_t piece = job.row_count.divide(number), row = number - piece * job.row_count.value;
    const int64_t first = piece * job.piece_size, left = job.places.count - first;
    const int64_t end = first + (left < job.piece_size ? left : job.piece_size);
    const auto start = job.rows(row);
    const auto part = [&](int member) {
      Total<Wide> total = job.fold.nothing();
      for (int64_t place = first + member; place < end; place += team.size) {
        total = job.fold(total, fold_pack(start, place));
      }
      return total;
    };
    const Total<Wide> total = team.fold(part, job.fold);
    team.each([&](int member) {
      if (member != 0) return;
      if (job.partial) {
        job.partial[number] = total;
      } else {
        job.store(row, total);
      }
    });
  }
};

template <class T>
struct JoinPieces {
  using Wide = typename Fold<T>::Wide;

  Reduction<T> job;

  __device__ void operator()(const Team &team, int64_t row) const {
    const auto part = [&](int member) {
      Total<Wide> total = job.fold.nothing();
      for (int64_t piece = member; piece < job.pieces; piece += team.size) {
        total = job.fold(total, job.partial[piece * job.row_count.value + row]);
      }
      return total;
    };
    const Total<Wide> total = team.fold(part, job.fold);
    team.each([&](int member) {
      if (member == 0) job.store(row, total);
    });
  }
};

template <class Access>
void reduce(Launch &launch, const RowLayout<FH_REDUCE_OPERANDS> &layout,
            const fh_reduce_params &params) {
  using T = typename Access::Value;
  using Wide = typename Fold<T>::Wide;
  const int64_t rows = layout.row_count(), packs = layout.row_size() / Access::kLanes;
  const int team = layout.team_size(Access::kLanes);
  const int64_t pieces = fh_max(
      fh_min(kThreadsToFill / team / fh_max(rows, 1), packs / (team * kLeastPacksPerThread)), 1);
  const bool takes_extreme =
      params.op == FH_REDUCE_NORM ? std::isinf(params.order) : params.op != FH_REDUCE_SUM;
  Reduction<T> job = {layout.in_packs(Access::kLanes),
                      {params, takes_extreme},
                      Divisor(rows),
                      pieces,
                      fh_ceil_div(packs, pieces)};
  if (pieces > 1) {
    job.partial =
        reinterpret_cast<Total<Wide> *>(launch.allocate(pieces * rows * sizeof(Total<Wide>)));
  }
  for_each_team(launch, pieces * rows, team, FoldPieces<Access>{job});
  if (pieces > 1) for_each_team(launch, rows, kWarp, JoinPieces<T>{job});
}

}  // namespace

static void run_reduce(Launch &launch, const fh_step &step) {
  const auto &params = params_of<fh_reduce_params>(step);
  Tensor tensors[FH_REDUCE_OPERANDS];
  for (int i = 0; i < FH_REDUCE_OPERANDS; i++) tensors[i] = launch.operand(step, i);
  const RowLayout layout(tensors, FH_REDUCE_OUT,
                         tensors[FH_REDUCE_INPUT].rank - tensors[FH_REDUCE_OUT].rank);
  if (params.compute == ACL_INT64) return reduce<Strided<int64_t>>(launch, layout, params);
  layout.with_access(params.compute == ACL_DOUBLE || needs_powers(params),
                     [&](auto access) { reduce<decltype(access)>(launch, layout, params); });
}

const Driver fh_cuda_reduce = {run_reduce};

}  // namespace fh
