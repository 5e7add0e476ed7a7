# Parsing the standard library is half the work of compiling most of our files.
function(tenfold_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <bit> <cmath> <complex> <limits> <memory> <optional> <span>
    <string_view> <vector> ${ARGN})
  # Or else Clang refuses one that comes from ccache.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Compiles a target's sources several at a time, as one file. Tools such as clang-tidy need a command
# for each source, and get one.
function(tenfold_unite target)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  endif()
endfunction()

find_program(TENFOLD_CCACHE ccache)
if(TENFOLD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without the first setting ccache passes over whatever uses a precompiled header. The second lets
  # copies of the tree, such as pip makes, share its results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${TENFOLD_CCACHE})
endif()
