# examples/native_demo, for `make demo`. Kernels take most of a build's time, so this copy of the demo
# holds the library with only those that this machine runs. A later full build reuses its objects.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
set(native kernels_portable)
if(TARGET kernels_neon)
  set(native kernels_neon)
elseif(features MATCHES " avx512vl")
  set(native kernels_avx512 kernels_avx512bf16)
elseif(features MATCHES " avx2" AND features MATCHES " fma" AND features MATCHES " f16c"
       AND features MATCHES " bmi2")
  set(native kernels_avx2)
endif()

add_executable(native_demo EXCLUDE_FROM_ALL examples/demo.c)
target_link_libraries(native_demo PRIVATE core ${native} foothill_options)
if(BACKTRACE_LIBRARY)
  target_link_libraries(native_demo PRIVATE "${BACKTRACE_LIBRARY}")
endif()
# The tables of the other kernels become null, so FOOTHILL_ISA must not choose them.
target_link_options(native_demo PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-all
  LINKER:--wrap=fh_cpu_isa,--defsym=__wrap_fh_cpu_isa=fh_cpu_best_isa)
set_target_properties(native_demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples)
