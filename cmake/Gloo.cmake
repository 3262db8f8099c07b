# lib64/libfoothill_gloo.so, the engine of HCCL, which the library loads on demand.
option(FOOTHILL_GLOO "Build HCCL's engine, if Gloo is found" ON)
# ThreadSanitizer cannot see the atomics of a Gloo that was built without it.
if(NOT FOOTHILL_GLOO OR FOOTHILL_SANITIZE MATCHES thread OR CMAKE_CROSSCOMPILING)
  return()
endif()

include(CheckLanguage)
check_language(CXX)
find_library(GLOO_LIBRARY libgloo.so)
find_file(GLOO_LICENSE libgloo-dev/copyright PATH_SUFFIXES ../share/doc)
find_program(PATCHELF patchelf)
if(NOT CMAKE_CXX_COMPILER OR NOT GLOO_LIBRARY OR NOT GLOO_LICENSE OR NOT PATCHELF)
  message(WARNING "Left out: HCCL's engine, which needs libgloo-dev, patchelf and a C++ compiler")
  return()
endif()
enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")

# Debian's Gloo is linked to Redis and InfiniBand libraries, and through them to LGPL ones, for parts
# that the engine never calls. A stand-in that traps takes their place in the copy that we carry.
execute_process(COMMAND "${CMAKE_NM}" -D --undefined-only --format=just-symbols "${GLOO_LIBRARY}"
  OUTPUT_VARIABLE undefined COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n(ibv_|redis|freeReplyObject)[A-Za-z0-9_@.]*" unused "${undefined}")
list(TRANSFORM unused STRIP)
list(TRANSFORM unused REPLACE "^([^@]+).*" "void \\1(void) { __builtin_trap(); }\n" OUTPUT_VARIABLE traps)
string(REGEX MATCHALL "IBVERBS_[0-9.]+" versions "${unused}")
list(REMOVE_DUPLICATES versions)
set(version_script "")
foreach(version IN LISTS versions)
  string(REGEX MATCHALL "[a-z_]+@${version}" members "${unused}")
  string(REPLACE "@${version}" "" members "${members}")
  string(APPEND version_script "${version} { ${members}; };\n")
endforeach()
string(REPLACE "\n;" "\n" traps "${traps}")
file(CONFIGURE OUTPUT gloo_unused.c CONTENT "${traps}")
file(CONFIGURE OUTPUT gloo_unused.map CONTENT "${version_script}")
add_library(foothill_gloo_unused SHARED "${PROJECT_BINARY_DIR}/gloo_unused.c")
target_link_options(foothill_gloo_unused PRIVATE
  "LINKER:--version-script=${PROJECT_BINARY_DIR}/gloo_unused.map")
set_target_properties(foothill_gloo_unused PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib64/foothill")

execute_process(COMMAND "${PATCHELF}" --print-needed "${GLOO_LIBRARY}" OUTPUT_VARIABLE needed)
string(REGEX MATCHALL "lib(ibverbs|hiredis)[^\n]*" replacements "${needed}")
list(TRANSFORM replacements REPLACE ".+" "--replace-needed;\\0;libfoothill_gloo_unused.so")

# The copy has a name of its own, so that it is never taken for another program's Gloo.
set(carried "${PROJECT_BINARY_DIR}/lib64/foothill/libfoothill_gloo_copy.so")
add_custom_command(OUTPUT "${carried}"
  COMMAND "${PATCHELF}" ${replacements} --output "${carried}" "${GLOO_LIBRARY}"
  COMMAND "${PATCHELF}" --set-soname libfoothill_gloo_copy.so "${carried}"
  COMMAND "${PATCHELF}" --set-rpath "$ORIGIN" "${carried}"
  DEPENDS "${GLOO_LIBRARY}" foothill_gloo_unused
  VERBATIM)

add_library(foothill_gloo MODULE src/hccl/gloo/engine.cpp src/base/dtype.c "${carried}")
target_compile_features(foothill_gloo PRIVATE cxx_std_17)
# -O3 vectorises the reductions, and -fwrapv lets those of integers wrap.
target_compile_options(foothill_gloo PRIVATE -O3 -fwrapv -Wall -Wextra
  -Wno-missing-field-initializers $<$<BOOL:${FOOTHILL_WERROR}>:-Werror>)
target_link_libraries(foothill_gloo PRIVATE foothill_headers "${carried}")
target_link_options(foothill_gloo PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/engine_exports.map" LINKER:-z,defs,-z,nodelete)
set_target_properties(foothill_gloo PROPERTIES
  INSTALL_RPATH "$ORIGIN/foothill" BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS foothill_gloo LIBRARY DESTINATION lib64)
install(FILES "${carried}" $<TARGET_FILE:foothill_gloo_unused> DESTINATION lib64/foothill)
install(FILES "${GLOO_LICENSE}" DESTINATION share/licenses/Gloo RENAME LICENSE)
