# The library names that Ascend programs link to. Each is an ELF filter on libfoothill.so: it shows
# the static linker every public symbol, and the loader takes the definitions from the real library.
# So all share one state, even as the copies that a wheel makes of symbolic links.
set(FOOTHILL_PRELOADED ascendcl nnopbase opapi acl_op_compiler runtime hccl)
set(FOOTHILL_FORWARDERS ${FOOTHILL_PRELOADED} acl_tdt_channel ge_runner graph hcomm)  # for torch_npu

set(stubs "${PROJECT_BINARY_DIR}/forwarded_symbols.c")
add_custom_command(
  OUTPUT "${stubs}"
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:foothill>" "-DOUTPUT=${stubs}"
          -P "${PROJECT_SOURCE_DIR}/cmake/WriteStubs.cmake"
  DEPENDS foothill "${PROJECT_SOURCE_DIR}/cmake/WriteStubs.cmake"
  VERBATIM)
add_library(forwarded_symbols OBJECT "${stubs}")

foreach(name IN LISTS FOOTHILL_FORWARDERS)
  add_library(${name} SHARED $<TARGET_OBJECTS:forwarded_symbols>)
  target_link_options(${name} PRIVATE LINKER:--filter=libfoothill.so)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
endforeach()
