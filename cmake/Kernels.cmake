# Compiles each primitive's kernels folder once for each SIMD target of the architecture. Only these
# objects get wide instructions; everything else runs on any processor.
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(flags_avx512bf16 ${flags_avx512} -mavx512bf16 -mavx512vnni)

# `vocabulary` picks the header in simd/. The other arguments are folders.
function(add_kernels target vocabulary)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/device/cpu/*/\\0/*.c" OUTPUT_VARIABLE globs)
  file(GLOB sources CONFIGURE_DEPENDS ${globs})
  if(sources)
    add_library(kernels_${target} OBJECT ${sources})
    target_compile_definitions(kernels_${target} PRIVATE FH_TARGET=${target} FH_TARGET_${vocabulary})
    target_compile_options(kernels_${target} PRIVATE ${flags_${target}} -Wno-psabi)
    target_link_libraries(kernels_${target} PRIVATE foothill_options)
    target_sources(foothill_objects INTERFACE $<TARGET_OBJECTS:kernels_${target}>)
  endif()
endfunction()

add_kernels(portable PORTABLE kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 AVX2 kernels kernels/avx2)
  add_kernels(avx512 AVX512 kernels)
  add_kernels(avx512bf16 AVX512 kernels/avx512bf16)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_kernels(neon NEON kernels)
endif()
