// Every value is the bits of its type, in a uint64_t. The compiler sees through that.
#include "device/cuda/map_source.h"

#include <set>
#include <sstream>

#include "device/cuda/launch.h"
#include "map/cuda_source.h"
#include "map/limits.h"

namespace fh {
namespace {

// NVRTC has no headers, so this stands for those that the shared texts include.
constexpr char kInsteadOfHeaders[] = R"(
#pragma nv_diag_suppress 177  // of what a kernel does not use
using int8_t = signed char; using uint8_t = unsigned char;
using int16_t = short; using uint16_t = unsigned short;
using int32_t = int; using uint32_t = unsigned;
using int64_t = long long; using uint64_t = unsigned long long;
using fh_dtype = int;
#define FH_SHARED __device__ __forceinline__
#define FH_SHARED_OUTLINED static __device__ __noinline__
#define FH_ANY_DEVICE FH_SHARED
#define NAN __int_as_float(0x7FC00000)
#define INFINITY __int_as_float(0x7F800000)
#define M_PI 3.14159265358979323846
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT1_2 0.70710678118654752440
)";

template <class... Parts>
std::string text(const Parts &...parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

std::string name_of(int dtype) { return text("ACL_", fh_dtype_name(fh_dtype(dtype))); }

std::string prelude() {
  std::string constants =
      text("FH_MAX_RANK = ", FH_MAX_RANK, ", FH_MAP_MOST_ARGUMENTS = ", FH_MAP_MOST_ARGUMENTS);
  for (int dtype = 0; dtype < FH_DTYPE_LIMIT; dtype++) {
    if (fh_dtype_is_valid(fh_dtype(dtype))) constants += text(", ", name_of(dtype), " = ", dtype);
  }
  return text(kInsteadOfHeaders, "constexpr int ", constants, ";\n", kSharedText,
              "using namespace fh;\n");
}

class Writer {
 public:
  explicit Writer(const MapForm &form)
      : form_(form), program_(*form.program), values_(program_.place_count) {}

  std::string kernel() {
    for (int i = 0; i < program_.length; i++) add_instruction(i);
    for (int i = program_.input_count; i < program_.operand_count; i++) add_store(i);
    // Asking for only one resident block keeps ptxas from spilling registers to fit more.
    return text(functions_, "extern \"C\" __global__ void __launch_bounds__(", kBlock, ", 1)\n",
                "map(const __grid_constant__ MapArguments<", program_.operand_count, "> a) {\n",
                "  if (a.stage_limit && ~*a.priority < a.stage_limit) return;\n",
                "  const int64_t step = int64_t(gridDim.x) * blockDim.x;\n",
                "  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < a.count; i "
                "+= step) {\n",
                "    const Place place = place_of(a.axes, ", form_.is_flat ? "1" : "a.rank",
                ", i);\n", before_, "#pragma unroll\n    for (int lane = 0; lane < ", form_.lanes,
                "; lane++) {\n", each_lane_, "    }\n", after_, "  }\n}\n");
  }

 private:
  bool is_plain() const { return form_.operands.empty(); }
  static std::string operand(int number) { return text("a.operands[", number, "]"); }
  static std::string address(int number) { return text("place.of(", operand(number), ")"); }

  static std::string trimmed(const std::string &bits, int type) {
    return text("low_bytes(", bits, ", ", fh_dtype_size(fh_dtype(type)), ")");
  }

  std::string run_of(int number) const {
    const MapForm::Operand &known = form_.operands[number];
    return text("Run<", fh_dtype_size(known.dtype), ", ", known.repeats ? 1 : form_.lanes, ">");
  }

  // An operand's element, as a value of `type`.
  std::string load(int number, int type) {
    if (is_plain()) {
      return text("convert_any(load_bits(", address(number), ", ", operand(number), ".width), ",
                  operand(number), ".dtype, ", name_of(type), ")");
    }
    if (loaded_.insert(number).second) {
      before_ += text("    const auto in", number, " = at<", run_of(number), ">(", address(number),
                      ");\n");
    }
    const MapForm::Operand &known = form_.operands[number];
    return text("convert_inline(in", number, ".lane[", known.repeats ? "0" : "lane", "], ",
                name_of(known.dtype), ", ", name_of(type), ")");
  }

  std::string ramp(int number) const {
    return text("uint64_t(", address(number), ") + lane * (", operand(number), ".stride[0] / ",
                form_.lanes, ")");
  }

  std::string call(const fh_map_instruction &in) {
    const FunctionText function = function_text(in.op, in.from);
    if (defined_.insert(function.name).second) functions_ += function.definition;
    return text(function.name, "(", values_[in.takes[0]], ", ", values_[in.takes[1]], ", ",
                values_[in.takes[2]], ")");
  }

  std::string value_of(const fh_map_instruction &in) {
    switch (in.op) {
      case FH_MAP_LOAD:
        return trimmed(load(in.source, in.type), in.type);
      case FH_MAP_RAMP:
        return ramp(in.source);
      case FH_MAP_ARGUMENT:
        return trimmed(text("a.scalars[", in.source, "]"), in.type);
      case FH_MAP_CONSTANT:
        return trimmed(text(in.bits, "ULL"), in.type);
      case FH_MAP_CAST:
        return trimmed(text("convert_inline(", values_[in.takes[0]], ", ", name_of(in.from), ", ",
                            name_of(in.type), ")"),
                       in.type);
      case FH_MAP_RANDOM:
        return text("random_word(", values_[in.takes[0]], ", ", values_[in.takes[1]], ", ", in.bits,
                    ", ", ramp(in.source), ")");
      default:
        return call(in);
    }
  }

  void add_instruction(int number) {
    const fh_map_instruction &in = program_.code[number];
    each_lane_ += text("      const uint64_t v", number, " = ", value_of(in), ";\n");
    values_[in.to] = text("v", number);
  }

  void add_store(int number) {
    const std::string given = text(values_[program_.results[number - program_.input_count]], ", ",
                                   name_of(program_.ports[number].type), ", ");
    if (is_plain()) {
      each_lane_ += text("      store_bits(", address(number), ", ", operand(number),
                         ".width, convert_any(", given, operand(number), ".dtype));\n");
      return;
    }
    before_ += text("    ", run_of(number), " out", number, ";\n");
    each_lane_ += text("      out", number, ".lane[lane] = convert_inline(", given,
                       name_of(form_.operands[number].dtype), ");\n");
    after_ += text("    at<", run_of(number), ">(", address(number), ") = out", number, ";\n");
  }

  const MapForm &form_;
  const fh_map_program &program_;
  std::vector<std::string> values_;  // the name of what each place holds
  std::set<std::string> defined_;
  std::set<int> loaded_;
  std::string functions_, before_, each_lane_, after_;
};

}  // namespace

std::string map_source(const MapForm &form) { return prelude() + Writer(form).kernel(); }

}  // namespace fh
