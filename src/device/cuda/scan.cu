// scan: a thread for each short row, and a block for each piece of a long one. The pieces' totals
// are found first, and folded in order, so a result does not depend on how blocks are scheduled.
#include "device/cuda/access.h"
#include "device/cuda/block_scan.h"

extern "C" {
#include "prim/scaled.h"
#include "prim/scan.h"
}

namespace fh {
namespace {

constexpr int kRun = 8, kTile = kRun * kBlock;  // elements for a thread, and for a block, at a time
constexpr int64_t kLongestShortRow = 64, kEnoughThreads = 1 << 15, kEnoughBlocks = 512;

template <class T>
struct Running {
  T value;
  int64_t position;  // negative if nothing has been folded
  int64_t exponent;  // of a real product

  __device__ T result() const {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      return fh_scaled_value({value, exponent});
    }
  }
};

template <class T>
struct Combine {
  fh_reduce_op op;

  __device__ Running<T> operator()(const Running<T> &a, const Running<T> &b) const {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    if (a.position < 0 || b.position < 0) return a.position < 0 ? b : a;
    if (op == FH_REDUCE_SUM) return {T(Wrapping(a.value) + Wrapping(b.value)), b.position};
    if (op == FH_REDUCE_PRODUCT) {
      if constexpr (std::is_integral_v<T>) {
        return {T(Wrapping(a.value) * Wrapping(b.value)), b.position};
      } else {
        const fh_scaled both = fh_scaled_product({a.value, a.exponent}, {b.value, b.exponent});
        return {both.value, b.position, both.exponent};
      }
    }
    const bool wins = op == FH_REDUCE_MAX ? b.value >= a.value : b.value <= a.value;
    return wins || std::isnan(double(b.value)) ? b : a;
  }
};

template <class T>
struct Lines {
  using Row = Offsets<FH_SCAN_OPERANDS>;

  Walk<FH_SCAN_OPERANDS> rows;
  Operand operands[FH_SCAN_OPERANDS];
  Row step;
  int64_t length;
  Combine<T> combine;

  static __device__ Running<T> nothing() { return {T(), -1}; }

  __device__ Running<T> fold(const Row &row, int64_t begin, int64_t end, Running<T> running,
                             bool writes) const {
    for (int64_t i = begin; i < end && i < length; i++) {
      const auto offset = [&](int operand) { return row[operand] + i * step[operand]; };
      const T next = Strided<T>::load(operands[FH_SCAN_INPUT], offset(FH_SCAN_INPUT))[0];
      running = combine(running, {next, i});
      if (!writes) continue;
      Strided<T>::store(operands[FH_SCAN_OUT], offset(FH_SCAN_OUT), {running.result()});
      const Operand &positions = operands[FH_SCAN_POSITIONS];
      if (!positions.data) continue;
      store_bits(positions.data + offset(FH_SCAN_POSITIONS), positions.width, running.position);
    }
    return running;
  }
};

template <class T>
struct ScanRow : Lines<T> {
  __device__ void operator()(int64_t row) const {
    this->fold(this->rows(row), 0, this->length, this->nothing(), true);
  }
};

// Without `writes`, leaves each piece's total in `carries`. With it, starts from what is there.
template <class T>
struct ScanPiece {
  Lines<T> lines;
  Divisor pieces;
  int64_t piece_length;
  Running<T> *carries;  // null if a row is one piece
  bool writes;

  __device__ void operator()(const Team &block, int64_t number) const {
    const int64_t row_number = pieces.divide(number);
    const auto row = lines.rows(row_number);
    const int64_t begin = (number - row_number * pieces.value) * piece_length;
    Running<T> carry = writes && carries ? carries[number] : lines.nothing();
    for (int64_t tile = begin; tile < begin + piece_length && tile < lines.length; tile += kTile) {
      const auto fold_run = [&](int member, Running<T> before, bool stores) {
        return lines.fold(row, tile + member * kRun, tile + (member + 1) * kRun, before, stores);
      };
      const Running<T> total = block_scan(
          block, lines.nothing(), lines.combine,
          [&](int member) { return fold_run(member, lines.nothing(), false); },
          [&](int member, Running<T> before) {
            if (writes) fold_run(member, lines.combine(carry, before), true);
          });
      carry = lines.combine(carry, total);
    }
    block.each([&](int member) {
      if (!writes && member == 0) carries[number] = carry;
    });
  }
};

// Turns the totals of a row's pieces into what comes before each.
template <class T>
struct Carry {
  Running<T> *carries;
  int64_t pieces;
  Combine<T> combine;

  __device__ void operator()(int64_t row) const {
    Running<T> before = Lines<T>::nothing();
    for (int64_t i = row * pieces; i < (row + 1) * pieces; i++) {
      const Running<T> total = carries[i];
      carries[i] = before;
      before = combine(before, total);
    }
  }
};

template <class T>
void scan(Launch &launch, const fh_step &step) {
  const Tensor input = launch.operand(step, FH_SCAN_INPUT);
  const int last = input.rank - 1;
  Lines<T> lines = {{}, {}, {}, input.shape[last], {params_of<fh_scan_params>(step).op}};
  Nest nest(last, input.shape);
  for (int i = 0; i < FH_SCAN_OPERANDS; i++) {
    const Tensor tensor = launch.operand(step, i);
    nest.add(tensor);
    lines.operands[i] = Operand(tensor);
    lines.step.of[i] = tensor.stride[last] * tensor.width();
  }
  lines.rows = Walk<FH_SCAN_OPERANDS>(nest.sort(FH_SCAN_INPUT).merge());
  const int64_t rows = lines.rows.count;
  const bool is_across = fh_abs(nest.inner_stride(0)) < fh_abs(lines.step[0]);
  if (lines.length <= kLongestShortRow || (is_across && rows >= kEnoughThreads)) {
    return for_each(launch, rows, ScanRow<T>{lines});
  }

  const int64_t piece_length =
      fh_round_up(fh_ceil_div(lines.length, fh_ceil_div(kEnoughBlocks, rows)), kTile);
  const int64_t pieces = fh_ceil_div(lines.length, piece_length);
  ScanPiece<T> kernel = {lines, Divisor(pieces), piece_length, nullptr, false};
  if (pieces > 1) {
    kernel.carries =
        reinterpret_cast<Running<T> *>(launch.allocate(rows * pieces * sizeof(Running<T>)));
    for_each_team(launch, rows * pieces, kBlock, kernel);
    for_each(launch, rows, Carry<T>{kernel.carries, pieces, lines.combine});
  }
  kernel.writes = true;
  for_each_team(launch, rows * pieces, kBlock, kernel);
}

void run_scan(Launch &launch, const fh_step &step) {
  const bool is_real = fh_dtype_is_float(step.operands[FH_SCAN_OUT].view.dtype);
  (is_real ? scan<double> : scan<int64_t>)(launch, step);
}

}  // namespace

const Driver fh_cuda_scan = {run_scan};

}  // namespace fh
