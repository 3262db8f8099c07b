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

# A toolkit of its own, in which the library finds this module in place of the real one.
set(toolkit "${PROJECT_BINARY_DIR}/simulated")
set(definitions HOST_COMPILER="${CMAKE_CXX_COMPILER}" KERNEL_FOLDER="${toolkit}/kernels"
  BUILTINS="${CMAKE_CURRENT_SOURCE_DIR}/builtins.h")
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS "${definitions}")
add_custom_target(check_kernels USES_TERMINAL COMMAND "${Python_EXECUTABLE}"
  "${CMAKE_CURRENT_SOURCE_DIR}/../check_kernels.py" "$<TARGET_FILE:CUDA::nvrtc>" "${toolkit}/kernels")
set_target_properties(simulated_cuda PROPERTIES
  OUTPUT_NAME foothill_cuda LIBRARY_OUTPUT_DIRECTORY "${toolkit}/lib64")
file(MAKE_DIRECTORY "${toolkit}/lib64")
file(CREATE_LINK ../include "${toolkit}/include" SYMBOLIC)
file(CREATE_LINK ../share "${toolkit}/share" SYMBOLIC)
foreach(name foothill foothill_lapack foothill_fft foothill_gloo)
  file(CREATE_LINK ../../lib64/lib${name}.so "${toolkit}/lib64/lib${name}.so" SYMBOLIC)
endforeach()
