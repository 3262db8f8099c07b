# lib64/libfoothill_lapack.so and libfoothill_fft.so, which the library loads on first use. Each holds
# its library's code, so an installed toolkit needs no package.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

function(add_numerics_module name source notice library)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE foothill_headers m Threads::Threads)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-z,noexecstack
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/module_exports.map")
  install(TARGETS ${name} LIBRARY DESTINATION lib64)
  install(FILES "${notice}" DESTINATION share/licenses/${library} RENAME LICENSE)
endfunction()

# The serial build starts no threads beside our pool's.
find_library(OPENBLAS_ARCHIVE openblas-serial/libopenblas.a)
find_file(OPENBLAS_NOTICE libopenblas-serial-dev/copyright PATH_SUFFIXES ../share/doc)
if(OPENBLAS_ARCHIVE AND OPENBLAS_NOTICE)
  add_numerics_module(foothill_lapack src/device/cpu/factor/module/lapack.c
    "${OPENBLAS_NOTICE}" OpenBLAS)
  target_link_libraries(foothill_lapack PRIVATE "${OPENBLAS_ARCHIVE}" m)
  target_link_options(foothill_lapack PRIVATE 
    LINKER:--strip-all,--wrap=blas_memory_alloc,--wrap=blas_memory_free)
  find_file(LAPACK_NOTICE liblapack3/copyright PATH_SUFFIXES ../share/doc REQUIRED)
  install(FILES "${LAPACK_NOTICE}" DESTINATION share/licenses/LAPACK RENAME LICENSE)
else()
  message(WARNING "Left out: matrix factorisations, which need libopenblas-serial-dev")
endif()

find_path(KISSFFT_INCLUDE kissfft/kissfft.hh)
find_file(KISSFFT_NOTICE libkissfft-dev/copyright PATH_SUFFIXES ../share/doc)
if(KISSFFT_INCLUDE AND KISSFFT_NOTICE)
  add_numerics_module(foothill_fft src/device/cpu/fft/module/kiss.cpp "${KISSFFT_NOTICE}" KISSFFT)
  target_include_directories(foothill_fft SYSTEM PRIVATE "${KISSFFT_INCLUDE}")
  target_compile_features(foothill_fft PRIVATE cxx_std_17)
  # Complex products need not rescue infinities from NaN, which a transform's sums would undo.
  target_compile_options(foothill_fft PRIVATE -ffp-contract=off
    $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
else()
  message(WARNING "Left out: Fourier transforms, which need libkissfft-dev")
endif()
