# The checker names functions and lines with libbacktrace, which Debian and Ubuntu ship inside GCC
# and Clang can link to as well. Without it, reports give modules and offsets.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE compilers_backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET compilers_backtrace PARENT_PATH compilers_folder)
find_library(BACKTRACE_LIBRARY backtrace HINTS "${compilers_folder}" NO_CMAKE_FIND_ROOT_PATH)
find_file(BACKTRACE_HEADER backtrace.h HINTS "${compilers_folder}/include" NO_CMAKE_FIND_ROOT_PATH)

if(BACKTRACE_LIBRARY AND BACKTRACE_HEADER)
  set_property(SOURCE src/check/symbols.c
    PROPERTY COMPILE_DEFINITIONS FH_BACKTRACE_HEADER="${BACKTRACE_HEADER}")
  target_link_libraries(foothill_objects INTERFACE "${BACKTRACE_LIBRARY}")
  # Its licence is the first comment of its header.
  file(READ "${BACKTRACE_HEADER}" notice)
  string(FIND "${notice}" "*/" notice_end)
  string(SUBSTRING "${notice}" 2 ${notice_end} notice)
  file(WRITE "${PROJECT_BINARY_DIR}/share/licenses/libbacktrace/LICENSE" "${notice}\n")
else()
  message(WARNING "libbacktrace was not found: `foothill check` will give no source lines")
endif()
