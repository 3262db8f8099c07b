# What torch_npu needs besides the libraries' names.

# It refuses to import unless these folders exist, and a wheel cannot hold an empty one.
foreach(folder opp runtime compiler)
  file(CONFIGURE OUTPUT "${folder}/README" CONTENT "torch_npu needs this folder to exist.\n")
  install(DIRECTORY "${PROJECT_BINARY_DIR}/${folder}" DESTINATION .)
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  target_sources(ge_runner PRIVATE src/pytorch/allocator_keys.cpp)
  target_link_libraries(ge_runner PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(ge_runner PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endif()
