cmake_minimum_required(VERSION 3.21)
project(Foothill VERSION 0.1.0 LANGUAGES C)

option(FOOTHILL_TESTS "Define the examples, and the target c_tests if cmocka is found" ON)
option(FOOTHILL_WERROR "Treat compiler warnings as errors" OFF)
set(FOOTHILL_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build folder is laid out like an installed toolkit.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib64")
include(cmake/Schemas.cmake)

if(FOOTHILL_SANITIZE)
  add_compile_options(-O1 -fsanitize=${FOOTHILL_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${FOOTHILL_SANITIZE})
endif()

find_package(Threads REQUIRED)

# How every file of the library is compiled, and what it links to.
add_library(foothill_options INTERFACE)
target_compile_definitions(foothill_options INTERFACE _GNU_SOURCE)
target_compile_options(foothill_options INTERFACE
  -Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
  $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>
  -ffp-contract=off  # an FMA is only ever written out, so that results repeat
  -fno-math-errno -fno-semantic-interposition -fno-plt)
target_link_libraries(foothill_options INTERFACE foothill_headers Threads::Threads m ${CMAKE_DL_LIBS})

# Vector sin, cos, pow and the like. Without SLEEF they come from libm, a lane at a time.
find_library(FOOTHILL_SLEEF sleef)
if(FOOTHILL_SLEEF)
  target_compile_definitions(foothill_options INTERFACE FH_HAVE_SLEEF)
  target_link_libraries(foothill_options INTERFACE ${FOOTHILL_SLEEF})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(cli|device/cuda|device/cpu/.*/(kernels|module))/")
add_library(core OBJECT ${sources} third_party/cJSON/cJSON.c ${FOOTHILL_GENERATED_SOURCES})
target_link_libraries(core PRIVATE foothill_options)
# GCC would clear each view with `rep stos`, whose start alone is a tenth of a small launch.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mstringop-strategy=libcall FOOTHILL_HAS_STRINGOP_FLAG)
target_compile_options(core PRIVATE $<$<BOOL:${FOOTHILL_HAS_STRINGOP_FLAG}>:-mstringop-strategy=libcall>)
set_property(SOURCE src/device/cpu/info.c PROPERTY COMPILE_DEFINITIONS FH_VERSION="${PROJECT_VERSION}")

# All the library's objects. Tests link to this, and so reach its internals.
add_library(foothill_objects INTERFACE)
target_sources(foothill_objects INTERFACE $<TARGET_OBJECTS:core>)
target_link_libraries(foothill_objects INTERFACE foothill_options)
include(cmake/Kernels.cmake)
include(cmake/Checker.cmake)

# The one real library. It is never unloaded, because its threads may still be running.
add_library(foothill SHARED)
target_link_libraries(foothill PRIVATE foothill_objects)
target_include_directories(foothill INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_options(foothill PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" LINKER:-Bsymbolic,-z,nodelete)
add_library(Foothill::foothill ALIAS foothill)
include(cmake/Forwarders.cmake)
include(cmake/PyTorch.cmake)
include(cmake/Command.cmake)
include(cmake/Numerics.cmake)
include(cmake/Cuda.cmake)
include(cmake/Gloo.cmake)
include(cmake/Demo.cmake)
include(cmake/Install.cmake)

if(FOOTHILL_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
