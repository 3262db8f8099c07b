# The toolkit, laid out as Ascend's is. It holds no absolute path, so it can be moved or packed.
include(CMakePackageConfigHelpers)

install(DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/share" DESTINATION .)
foreach(library cJSON Random123)
  install(FILES third_party/${library}/LICENSE DESTINATION share/licenses/${library})
endforeach()
install(DIRECTORY third_party/ascend-docs DESTINATION share/licenses)
install(TARGETS foothill ${FOOTHILL_FORWARDERS} EXPORT Foothill
  LIBRARY DESTINATION lib64 INCLUDES DESTINATION include)
install(TARGETS command npu-smi RUNTIME DESTINATION bin)
install(FILES cmake/set_env.sh LICENSE DESTINATION .)

# SLEEF comes along, in a folder of its own so that LD_LIBRARY_PATH offers it to no other program.
set_target_properties(foothill PROPERTIES INSTALL_RPATH "$ORIGIN/foothill")
if(FOOTHILL_SLEEF)
  file(REAL_PATH "${FOOTHILL_SLEEF}" sleef)
  string(REGEX MATCH "libsleef[.]so[.][0-9]+" soname "${sleef}")
  install(FILES "${sleef}" DESTINATION lib64/foothill RENAME "${soname}")
else()
  message(WARNING "Left out: SLEEF was not found, so sin, cos, pow and the like will be slower")
endif()

install(EXPORT Foothill NAMESPACE Foothill:: FILE FoothillConfig.cmake
  DESTINATION lib64/cmake/Foothill)
write_basic_package_version_file(FoothillConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/FoothillConfigVersion.cmake" DESTINATION lib64/cmake/Foothill)

configure_file(cmake/foothill.pc.in foothill.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/foothill.pc" DESTINATION lib64/pkgconfig)

# A wheel also gets type stubs for the operators.
if(SKBUILD)
  add_custom_target(python_stubs ALL
    COMMAND "${CMAKE_COMMAND}" -E env "FOOTHILL_TOOLKIT=${PROJECT_BINARY_DIR}"
            "${Python_EXECUTABLE}" -B -m foothill._stubs "${PROJECT_BINARY_DIR}/ops.pyi"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/python"
    DEPENDS foothill
    VERBATIM)
  install(FILES "${PROJECT_BINARY_DIR}/ops.pyi" DESTINATION ..)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "foothill-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
include(CPack)
