# One cmocka program for each test_*.c. They link the library's objects, so they reach its internals.
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_LIBRARY)
  return()
endif()
add_custom_target(c_tests)

add_library(test_support OBJECT EXCLUDE_FROM_ALL runtime/support.c)
target_link_libraries(test_support PUBLIC foothill_options ${CMOCKA_LIBRARY})

file(GLOB test_sources CONFIGURE_DEPENDS runtime/test_*.c kernels/test_*.c check/test_*.c)
foreach(source IN LISTS test_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE foothill_objects test_support)
  add_dependencies(c_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

target_link_options(test_plans PRIVATE LINKER:--wrap=malloc)

if(TARGET foothill_cuda)
  add_subdirectory(cuda/simulation)
endif()
