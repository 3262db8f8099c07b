# lib64/libfoothill_cuda.so, which the library loads on demand. Nothing else depends on CUDA.
option(FOOTHILL_CUDA "Build the CUDA device, if nvcc is found" ON)
if(NOT FOOTHILL_CUDA OR FOOTHILL_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(CUDAToolkit 12.8 QUIET)
if(NOT TARGET CUDA::cublasLt OR NOT TARGET CUDA::nvrtc OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Left out: the CUDA device, which needs nvcc, NVRTC and cuBLASLt, 12.8 or later")
  return()
endif()

set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "")
set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "Machine code for both, and PTX for later chips")
enable_language(CXX CUDA)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CUDA_FLAGS_RELEASE "-O2")

file(GLOB FOOTHILL_CUDA_SOURCES CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/src/device/cuda/*.cpp" "${PROJECT_SOURCE_DIR}/src/device/cuda/*.cu")

# What the module and the tests' simulation of it share. Each has its own copy of the library's
# stateless helpers.
set(warnings -Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas
  $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>)
list(TRANSFORM warnings PREPEND -Xcompiler= OUTPUT_VARIABLE host_warnings)
list(FILTER host_warnings EXCLUDE REGEX Werror)
add_library(cuda_options INTERFACE)
target_sources(cuda_options INTERFACE src/base/dtype.c src/tensor/nest.c src/tensor/view.c)
target_link_libraries(cuda_options INTERFACE foothill_headers)
target_include_directories(cuda_options SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cuda_options INTERFACE _GNU_SOURCE)
target_compile_options(cuda_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>" "$<$<COMPILE_LANGUAGE:CUDA>:${host_warnings}>")
target_link_options(cuda_options INTERFACE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/cuda_exports.map" LINKER:-z,defs,-z,nodelete)

# As on the CPU, an FMA is only ever written out. With FOOTHILL_WERROR, a register spill in any
# kernel fails the build.
set(nvcc_flags --fmad=false -Xptxas=--warn-on-spills
  $<$<BOOL:${FOOTHILL_WERROR}>:-Werror=all-warnings>)
add_library(foothill_cuda MODULE ${FOOTHILL_CUDA_SOURCES})
target_compile_options(foothill_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
target_link_libraries(foothill_cuda PRIVATE cuda_options CUDA::cublasLt CUDA::nvrtc)
install(TARGETS foothill_cuda LIBRARY DESTINATION lib64)

# lib64/libfoothill_nccl.so, HCCL's engine on that device, which the first communicator loads.
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS "${CUDAToolkit_LIBRARY_DIR}")
if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
  message(STATUS "Left out: collectives on the CUDA device, which need NCCL")
  return()
endif()
add_library(nccl_engine INTERFACE)
target_sources(nccl_engine INTERFACE src/hccl/nccl/engine.cpp src/base/dtype.c)
target_link_libraries(nccl_engine INTERFACE foothill_headers)
target_include_directories(nccl_engine SYSTEM INTERFACE
  "${NCCL_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(nccl_engine INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
target_link_options(nccl_engine INTERFACE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/engine_exports.map" LINKER:-z,defs,-z,nodelete)
add_library(foothill_nccl MODULE)
target_link_libraries(foothill_nccl PRIVATE nccl_engine "${NCCL_LIBRARY}" CUDA::cudart_static)
install(TARGETS foothill_nccl LIBRARY DESTINATION lib64)
