# Runs tools/schema, which fills generated/, include/ and share/foothill/ of the build folder.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
  message(FATAL_ERROR "Build in a folder of its own: cmake -S . -B build")
endif()
# A link here would lead the generator into the sources.
if(IS_SYMLINK "${PROJECT_BINARY_DIR}/include")
  file(REMOVE "${PROJECT_BINARY_DIR}/include")
endif()

set(generated "${PROJECT_BINARY_DIR}/generated")
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src" src/*.ops)
list(TRANSFORM schemas REPLACE ".+" "${generated}/\\0.c" OUTPUT_VARIABLE FOOTHILL_GENERATED_SOURCES)
list(TRANSFORM schemas REPLACE ".+" "${generated}/\\0.h" OUTPUT_VARIABLE headers)
list(APPEND FOOTHILL_GENERATED_SOURCES "${generated}/catalogue.c" "${generated}/map/programs.c")
set(FOOTHILL_GENERATED_KERNELS "${generated}/map/cpu_kernels.c")
list(TRANSFORM schemas REPLACE "(.+)/[^/]+" "${generated}/\\1/cpu_fused.c" OUTPUT_VARIABLE FOOTHILL_FUSED_KERNELS)
list(REMOVE_DUPLICATES FOOTHILL_FUSED_KERNELS)
list(APPEND FOOTHILL_FUSED_KERNELS "${generated}/map/cpu_fused.c")
foreach(name functions.inc limits.h cpu_functions.h cuda_source.h)
  list(APPEND headers "${generated}/map/${name}")
endforeach()

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS
  tools/schema/*.py include/*.h src/*.ops src/*.table src/ops/*.[ch] src/plan/*.[ch] src/hccl/*.[ch]
  src/device/cuda/* src/prim/map_math.h)
add_custom_command(
  OUTPUT schemas.stamp
  BYPRODUCTS ${FOOTHILL_GENERATED_SOURCES} ${FOOTHILL_GENERATED_KERNELS} ${FOOTHILL_FUSED_KERNELS} ${headers}
  COMMAND "${Python_EXECUTABLE}" -B -m schema "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${PROJECT_BINARY_DIR}/schemas.stamp"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tools"
  DEPENDS ${inputs}
  COMMENT "Generating from the schemas"
  VERBATIM)
add_custom_target(schemas DEPENDS schemas.stamp)

add_library(foothill_headers INTERFACE)
target_include_directories(foothill_headers INTERFACE
  include src "${PROJECT_BINARY_DIR}/include" "${generated}")
target_include_directories(foothill_headers SYSTEM INTERFACE third_party)
add_dependencies(foothill_headers schemas)
