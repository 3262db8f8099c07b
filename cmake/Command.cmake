# bin/foothill. It reaches the library only through the public headers, and has its own copy of the
# checker's formats.
file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/cli/*.c")
add_executable(command ${sources} src/check/finding.c src/check/journal.c src/check/options.c
  src/base/json.c src/base/utf8.c third_party/cJSON/cJSON.c)
target_link_libraries(command PRIVATE foothill foothill_options)
set_target_properties(command PROPERTIES OUTPUT_NAME foothill)

add_executable(npu-smi src/cli/npu_smi/main.c)
target_link_libraries(npu-smi PRIVATE foothill foothill_options)
add_dependencies(command npu-smi)
set_target_properties(command npu-smi PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  INSTALL_RPATH "$ORIGIN/../lib64"
  BUILD_WITH_INSTALL_RPATH ON)

# The forwarding libraries under second names, for `foothill run` to preload: see src/cli/launch.c.
foreach(name IN LISTS FOOTHILL_PRELOADED)
  set(alias "libfoothill_as_${name}.so")
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:${name}>" "lib64/${alias}"
    BYPRODUCTS "lib64/${alias}")
  install(PROGRAMS "${PROJECT_BINARY_DIR}/lib64/${alias}" DESTINATION lib64)
  list(APPEND aliases "${alias}")
endforeach()
list(JOIN aliases ":" aliases)
target_compile_definitions(command PRIVATE FH_PRELOAD_ALIASES="${aliases}")

file(COPY_FILE "${PROJECT_SOURCE_DIR}/cmake/set_env.sh" "${PROJECT_BINARY_DIR}/set_env.sh")
