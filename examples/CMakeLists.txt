# Builds within Foothill's tree, or on its own against an installed toolkit.
cmake_minimum_required(VERSION 3.21)
project(FoothillExamples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Foothill REQUIRED)
endif()

foreach(name hello demo all_reduce)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE Foothill::foothill m)
endforeach()

add_test(NAME example_hello COMMAND hello)
add_test(NAME example_demo COMMAND demo --once)
