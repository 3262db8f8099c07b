// map: each thread runs the program on one pack of elements, so a chain of functions costs one trip
// through memory. A fused program is compiled in. Any other is interpreted, and every thread takes
// the same branch at each instruction.
#include <algorithm>

#include "device/cuda/access.h"
#include "device/cuda/grid.h"
#include "map/limits.h"
#include "prim/random.h"

extern "C" {
#include "prim/map.h"
}

#include "map/cuda_fused.h"

namespace fh {
namespace {

// The operands and arguments of one member. Offsets are worked out as they are needed: there are
// too many operands to keep in registers.
struct Member {
  Walk<FH_MAP_MAX_OPERANDS> walk;
  Operand operands[FH_MAP_MAX_OPERANDS];  // a ramp's data is its origin
  uint64_t arguments[FH_MAP_MOST_ARGUMENTS];

  struct Place {
    int64_t coordinate[FH_MAX_RANK];
  };

  __device__ Place place_of(int64_t position) const {
    Place place = {};
    walk.split(position, [&](int axis, int64_t at) { place.coordinate[axis] = at; });
    return place;
  }

  __device__ int64_t offset_of(const Place &place, int operand) const {
    int64_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < FH_MAX_RANK; axis++) {
      if (axis >= walk.rank) break;
      offset += place.coordinate[axis] * walk.stride[axis][operand];
    }
    return offset;
  }
};

template <class Program, class Access>
struct Fused : Member {
  __device__ void operator()(int64_t position) const {
    const Place place = place_of(position);
    typename Access::Raw in[Program::kInputs], out[Program::kOutputs];
#pragma unroll
    for (int i = 0; i < Program::kInputs; i++)
      in[i] = Access::load_raw(operands[i], offset_of(place, i));
#pragma unroll
    for (int lane = 0; lane < Access::kLanes; lane++) {
      Program::run([&](int i) { return float(in[i][lane]); }, arguments,
                   [&](int i, float value) { out[i].lane[lane] = value; });
    }
#pragma unroll
    for (int i = 0; i < Program::kOutputs; i++) {
      const int operand = Program::kInputs + i;
      at<uint4>(operands[operand].data + offset_of(place, operand)) = bit_cast<uint4>(out[i]);
    }
  }
};

// One element at a time, of any dtype and stride. A value is the bits of its type.
struct AnyValues {
  static constexpr int kLanes = 1;
  using Bits = uint64_t;

  static FH_SHARED uint64_t convert(uint64_t bits, int from, int to) {
    if (from == to) return bits;
    const uint64_t converted = convert_bits(bits, fh_dtype(from), fh_dtype(to));
    return to == ACL_INT32 ? uint32_t(converted) : converted;
  }
  static FH_SHARED Pack<Bits, 1> load(const Operand &from, int64_t offset, int type) {
    return {convert(load_bits(from.data + offset, from.width), from.dtype, type)};
  }
  static FH_SHARED void store(const Operand &to, int64_t offset, Pack<Bits, 1> value, int type) {
    store_bits(to.data + offset, to.width, convert(value[0], type, to.dtype));
  }
};

// A pack at a time, for a program whose values are all of 32 bits and whose operands are FLOAT
// ones.
template <class Access>
struct FloatValues {
  static constexpr int kLanes = Access::kLanes;
  using Bits = uint32_t;

  static FH_SHARED Pack<Bits, kLanes> load(const Operand &from, int64_t offset, int) {
    return bit_cast<Pack<Bits, kLanes>>(Access::load(from, offset));
  }
  static FH_SHARED void store(const Operand &to, int64_t offset, Pack<Bits, kLanes> value, int) {
    Access::store(to, offset, bit_cast<typename Access::Values>(value));
  }
};

FH_SHARED_OUTLINED uint32_t random_word(fh_sequence sequence, uint64_t position) {
  const philox4x32_ctr_t block = fh_random_block(sequence, position / FH_WORDS_PER_BLOCK);
  return position & 2   ? (position & 1 ? block.v[3] : block.v[2])
         : position & 1 ? block.v[1]
                        : block.v[0];
}

template <class First, class...>
struct Head {
  using Type = First;
};

FH_SHARED bool needs_any_values(const fh_map_instruction &in) {
  return in.op == FH_MAP_RAMP || in.op == FH_MAP_CAST || in.op == FH_MAP_RANDOM;
}

template <class Values>
struct Interpreted : Member {
  using NeedsRegisters = void;
  using Bits = typename Values::Bits;
  using Value = Pack<Bits, Values::kLanes>;

  fh_map_instruction code[FH_MAP_LONGEST];
  int length, input_count, operand_count;
  uint16_t results[FH_MAP_MAX_OPERANDS];
  uint8_t result_types[FH_MAP_MAX_OPERANDS];

  struct Application {
    Value *places;
    const fh_map_instruction &in;

    template <auto function>
    FH_SHARED void apply() const {
      apply_to<function>(function);
    }

    template <auto function, class Result, class... Arguments>
    FH_SHARED void apply_to(Result (*)(Arguments...)) const {
      if constexpr (sizeof(Result) <= sizeof(Bits)) {
        using First = typename Head<Arguments...>::Type;
        using Last = std::conditional_t<sizeof...(Arguments) == 3, Result, First>;
        const Value a = places[in.takes[0]], b = places[in.takes[1]], c = places[in.takes[2]];
        places[in.to] = Value::of([&](int i) {
          const First x = from_bits<First>(a[i]);
          if constexpr (sizeof...(Arguments) == 1) {
            return to_bits(function(x));
          } else if constexpr (sizeof...(Arguments) == 2) {
            return to_bits(function(x, from_bits<Last>(b[i])));
          } else {
            return to_bits(function(x, from_bits<Last>(b[i]), from_bits<Last>(c[i])));
          }
        });
      }
    }
  };

  __device__ uint64_t one_element(const Place &place, const Value *places,
                                  const fh_map_instruction &in) const {
    if (in.op == FH_MAP_CAST) return AnyValues::convert(places[in.takes[0]][0], in.from, in.type);
    const int64_t ramp = intptr_t(operands[in.source].data) + offset_of(place, in.source);
    if (in.op == FH_MAP_RAMP) return ramp;
    const fh_sequence sequence = {places[in.takes[0]][0], places[in.takes[1]][0],
                                  uint32_t(in.bits)};
    return random_word(sequence, ramp);
  }

  __device__ void execute(const Place &place, Value *places, const fh_map_instruction &in) const {
    if (in.op == FH_MAP_LOAD) {
      places[in.to] = Values::load(operands[in.source], offset_of(place, in.source), in.type);
    } else if (in.op == FH_MAP_ARGUMENT || in.op == FH_MAP_CONSTANT) {
      const uint64_t bits = in.op == FH_MAP_CONSTANT ? in.bits : arguments[in.source];
      places[in.to] = Value::of([&](int) { return Bits(bits); });
    } else if (!needs_any_values(in)) {
      with_function(in.op, in.from, Application{places, in});
    } else if constexpr (std::is_same_v<Values, AnyValues>) {
      places[in.to] = {one_element(place, places, in)};
    }
  }

  __device__ void operator()(int64_t position) const {
    const Place place = place_of(position);
    Value places[FH_MAP_MOST_PLACES];
    for (int i = 0; i < length; i++) execute(place, places, code[i]);
    for (int i = input_count; i < operand_count; i++) {
      Values::store(operands[i], offset_of(place, i), places[results[i]], result_types[i]);
    }
  }
};

class Run {
 public:
  Run(const Launch &launch, const fh_step &step, int member)
      : launch_(launch),
        program_(*params_of<fh_map>(step).program),
        arguments_(params_of<fh_map>(step).arguments + member * program_.argument_count),
        nest_(step.operands[member * program_.operand_count].view) {
    for (int i = 0; i < program_.operand_count; i++) {
      const int number = member * program_.operand_count + i;
      const fh_view &view = step.operands[number].view;
      const bool is_ramp = step.operands[number].access == FH_ABSENT;
      tensors_[i] = is_ramp ? Tensor{view, reinterpret_cast<char *>(view.offset)}
                            : launch.operand(step, number);
      nest_.add(view.stride, is_ramp ? 1 : tensors_[i].width());
    }
    nest_.sort(program_.input_count).merge();
  }

  void run() {
    if (suits_packs()) with_dense(output().dtype, [&](auto access) { run_whole_packs(access); });
    interpret<AnyValues>();
  }

 private:
  const Tensor &output() const { return tensors_[program_.input_count]; }

  bool suits_packs() const {
    for (int i = 0; i < program_.length; i++) {
      const fh_map_instruction &in = program_.code[i];
      if (needs_any_values(in) || (in.type != ACL_FLOAT && in.type != ACL_INT32)) return false;
    }
    for (int i = 0; i < program_.operand_count; i++) {
      if (program_.ports[i].type != ACL_FLOAT || !is_dense(nest_, i, tensors_[i], output().dtype))
        return false;
    }
    return nest_.inner_stride(program_.input_count) != 0;
  }

  Member member(int lanes) const {
    Member made = {decltype(Member::walk)(Nest(nest_).group(lanes))};
    for (int i = 0; i < program_.operand_count; i++) {
      made.operands[i] = Operand(tensors_[i], !nest_.inner_stride(i));
    }
    std::copy_n(arguments_, program_.argument_count, made.arguments);
    return made;
  }

  template <class Values>
  void interpret() const {
    Interpreted<Values> kernel = {member(Values::kLanes)};
    if (kernel.walk.count == 0) return;
    std::copy_n(program_.code, program_.length, kernel.code);
    kernel.length = program_.length;
    kernel.input_count = program_.input_count;
    kernel.operand_count = program_.operand_count;
    for (int i = program_.input_count; i < program_.operand_count; i++) {
      kernel.results[i] = program_.results[i - program_.input_count];
      kernel.result_types[i] = program_.ports[i].type;
    }
    for_each(launch_, kernel.walk.count, kernel);
  }

  // Leaves the columns that do not fill a pack.
  template <class Access>
  void run_whole_packs(Access) {
    bool is_done = false;
    with_fused(program_.fused, [&](auto program) {
      const Fused<decltype(program), Access> kernel = {member(Access::kLanes)};
      for_each(launch_, kernel.walk.count, kernel);
      is_done = true;
    });
    if (!is_done) interpret<FloatValues<Access>>();
    const int64_t done = nest_.inner_size() / Access::kLanes * Access::kLanes;
    nest_.shape[nest_.rank - 1] -= done;
    for (int i = 0; i < program_.operand_count; i++)
      tensors_[i].data += done * nest_.inner_stride(i);
  }

  const Launch &launch_;
  const fh_map_program &program_;
  const uint64_t *arguments_;
  Nest nest_;
  Tensor tensors_[FH_MAP_MAX_OPERANDS];
};

void run_map(Launch &launch, const fh_step &step) {
  for (int member = 0; member < fh_map_member_count(&step); member++)
    Run(launch, step, member).run();
}

}  // namespace

const Driver fh_cuda_map = {run_map};

}  // namespace fh
