# The CUDA module's own sources, compiled for the host against stand-ins for its two GPU headers,
# CUB's sort, the CUDA runtime, NVRTC and cuBLASLt. It is never installed.
list(FILTER FOOTHILL_CUDA_SOURCES EXCLUDE REGEX "/radix_sort.cu$")
add_library(simulated_cuda MODULE EXCLUDE_FROM_ALL
  ${FOOTHILL_CUDA_SOURCES} radix_sort.cpp runtime.cpp nvrtc.cpp cublaslt.cpp)
set_source_files_properties(${FOOTHILL_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
target_include_directories(simulated_cuda BEFORE PRIVATE .)
target_link_libraries(simulated_cuda PRIVATE cuda_options)
target_precompile_headers(simulated_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/device/cuda/grid.h>")

# A GPU traps on a misaligned access, so this does too.
target_compile_options(simulated_cuda PRIVATE -O1 -fno-strict-aliasing -ffp-contract=off
  -fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error)
# Most of a run's arithmetic is here.
set_source_files_properties(cublaslt.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)

# A toolkit of its own, in which the library finds this module in place of the real one.
set(toolkit "${PROJECT_BINARY_DIR}/simulated")
set(definitions HOST_COMPILER="${CMAKE_CXX_COMPILER}" KERNEL_FOLDER="${toolkit}/kernels"
  BUILTINS="${CMAKE_CURRENT_SOURCE_DIR}/builtins.h")
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS "${definitions}")
set_target_properties(simulated_cuda PROPERTIES
  OUTPUT_NAME foothill_cuda LIBRARY_OUTPUT_DIRECTORY "${toolkit}/lib64")
file(MAKE_DIRECTORY "${toolkit}/lib64")
file(CREATE_LINK ../include "${toolkit}/include" SYMBOLIC)
file(CREATE_LINK ../share "${toolkit}/share" SYMBOLIC)
foreach(name foothill foothill_lapack foothill_fft)
  file(CREATE_LINK ../../lib64/lib${name}.so "${toolkit}/lib64/lib${name}.so" SYMBOLIC)
endforeach()

# HCCL's engine, against a stand-in for NCCL.
if(TARGET nccl_engine)
  add_library(simulated_nccl MODULE EXCLUDE_FROM_ALL nccl.cpp)
  target_link_libraries(simulated_nccl PRIVATE nccl_engine)
  set_target_properties(simulated_nccl PROPERTIES
    OUTPUT_NAME foothill_nccl LIBRARY_OUTPUT_DIRECTORY "${toolkit}/lib64")
  add_dependencies(simulated_cuda simulated_nccl)
endif()

# The real NVRTC's turn.
add_library(plain_sources MODULE EXCLUDE_FROM_ALL plain_sources.cpp
  ../../../src/device/cuda/map_source.cpp ../../../src/base/dtype.c "${generated}/map/programs.c")
target_link_libraries(plain_sources PRIVATE foothill_headers)
target_include_directories(plain_sources SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(plain_sources PRIVATE -O0)
set_target_properties(plain_sources PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${toolkit}")
add_custom_target(check_kernels USES_TERMINAL COMMAND "${Python_EXECUTABLE}"
  "${CMAKE_CURRENT_SOURCE_DIR}/../check_kernels.py" "$<TARGET_FILE:CUDA::nvrtc>"
  "$<TARGET_FILE:plain_sources>" "${toolkit}/kernels")
