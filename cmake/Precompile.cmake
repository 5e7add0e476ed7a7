# Parsing the standard library is half the work of compiling most of our files.
function(tenfold_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <bit> <cmath> <complex> <limits> <memory> <optional> <span>
    <string_view> <vector> ${ARGN})
  # Or else Clang refuses one that comes from ccache.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Compiles a target's sources as one file. Tools such as clang-tidy need a command for each source,
# and get one.
function(tenfold_unite target)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# The same for each of its folders, whose sources must therefore not repeat a local name. Starting
# the compiler is two thirds of the work for a small file.
function(tenfold_unite_by_folder target)
  tenfold_unite(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

find_program(TENFOLD_CCACHE ccache)
if(TENFOLD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without the first setting ccache passes over whatever uses a precompiled header. The second lets
  # copies of the tree, such as pip makes, share its results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${TENFOLD_CCACHE})
endif()
