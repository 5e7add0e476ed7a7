# Every call must fit a thread with a stack of 64 KiB. If one ever does not, it must fault on the
# guard page, and not step over it.
add_library(tenfold_small_frames INTERFACE)

include(CheckCXXCompilerFlag)
# Clang has it for x86 alone until version 18.
check_cxx_compiler_flag("-Werror -fstack-clash-protection" TENFOLD_PROBES_THE_STACK)
if(TENFOLD_PROBES_THE_STACK)
  target_compile_options(tenfold_small_frames INTERFACE -fstack-clash-protection)
endif()

# tenfold_frame_limit(VARIABLE BYTES) gives the option for builds whose frames mean something.
function(tenfold_frame_limit variable bytes)
  if(NOT TENFOLD_SANITIZE)
    set(${variable} "$<$<CONFIG:Release,RelWithDebInfo>:-Wframe-larger-than=${bytes}>" PARENT_SCOPE)
  endif()
endfunction()

# The largest buffer on the stack is a tile of 16 KiB of offsets, in index/take/run.cc.
tenfold_frame_limit(frame_limit 18432)
target_compile_options(tenfold_small_frames INTERFACE -Walloca -Wvla ${frame_limit})
