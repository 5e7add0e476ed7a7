# Sets `isas` to the instruction sets to compile, best first, and says how their kernels are compiled.
include(${CMAKE_CURRENT_LIST_DIR}/Highway.cmake)

if(TENFOLD_ISAS)
  set(isas ${TENFOLD_ISAS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(isas avx512 avx2 sse4)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(isas neon)
else()
  message(FATAL_ERROR "tenfold runs on x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
# AVX-512 borrows its rare kernels from AVX2: see src/simd/tiers.h.
if(NOT avx2 IN_LIST isas)
  list(TRANSFORM isas REPLACE avx512 "avx512;avx2")
endif()

if(TENFOLD_SANITIZE MATCHES address)
  # The kernels neither synchronise nor branch much, so the fuzzer and ThreadSanitizer pass them over.
  string(REPLACE ,fuzzer-no-link "" kernel_sanitizer_options "${sanitizer_options}")
  # Watching the scope of every inlined vector would keep them all in memory, and triple the build.
  set(by_hand_options -fno-sanitize-address-use-after-scope)
else()
  # What is vectorised and unrolled by hand would only take longer with -O3.
  set(by_hand_options $<$<CONFIG:Release>:-O2>)
  # These passes take a tenth of GCC's time, and gain nothing on such code on x86. Others that look
  # as idle are not: without -ftree-vrp, short rows take a third longer.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT neon IN_LIST isas)
    list(APPEND by_hand_options "$<$<CONFIG:Release>:-fno-tree-pre;-fno-code-hoisting;-fno-gcse>"
      "$<$<CONFIG:Release>:-fno-rerun-cse-after-loop;-fno-schedule-insns2;-fno-ipa-modref>")
  endif()
  # Interleaves the long chains of several exponentials, which overflow a core's queues one by one.
  # GCC would take these options from the precompiled header, and ignore the file's own.
  set_source_files_properties(reduce/kernels/log_sum_exp_table.cc
    lines/normalize/kernels/normalize.cc PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS
      "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-fschedule-insns;-fschedule-insns2;-fsched-pressure>")
endif()

function(tenfold_kernel_objects target isa)
  string(TOUPPER ${isa} upper)
  add_library(${target} OBJECT ${ARGN})
  target_compile_definitions(${target} PRIVATE TENFOLD_ISA=${isa} TENFOLD_ISA_${upper})
  # In debug and sanitized builds, Highway's assertions would need its library.
  target_compile_definitions(${target} PRIVATE HWY_IS_DEBUG_BUILD=0)
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${target} SYSTEM PRIVATE ${TENFOLD_HIGHWAY_INCLUDE})
  target_compile_options(${target} PRIVATE ${strict_math} -fno-exceptions ${kernel_sanitizer_options})
  if(isa STREQUAL neon)
    # Ranks and integer totals wrap, but GCC's NEON intrinsics are plain signed arithmetic.
    target_compile_options(${target} PRIVATE -fwrapv)
  endif()
  target_link_libraries(${target} PRIVATE tenfold_small_frames)
  # Looking for the same warnings in every instruction set takes time that only CI should spend.
  if(TENFOLD_WERROR OR isa MATCHES "avx2|neon")
    target_link_libraries(${target} PRIVATE tenfold_warnings)
  endif()
  target_sources(tenfold PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# tenfold_add_kernels(ISA SOURCES...). Highway takes two seconds to parse, so that is done only once
# for each of the two kinds of source.
function(tenfold_add_kernels isa)
  if(NOT isa MATCHES "^(avx512|avx2|sse4|neon)$")
    message(FATAL_ERROR "TENFOLD_ISAS: '${isa}' is not one of avx512, avx2, sse4 and neon")
  endif()
  # These few leave plain loops to the compiler's vectoriser, or have no loops.
  set(by_compiler ${ARGN})
  list(FILTER by_compiler INCLUDE REGEX "^pack/|/(take|table).cc$")
  tenfold_kernel_objects(tenfold_${isa}_by_compiler ${isa} ${by_compiler})
  tenfold_unite(tenfold_${isa}_by_compiler)
  # Their loops are so short that one which straddles two lines of code takes half as long again.
  target_compile_options(tenfold_${isa}_by_compiler PRIVATE -falign-loops=32)

  set(by_hand ${ARGN})
  list(REMOVE_ITEM by_hand ${by_compiler})
  tenfold_kernel_objects(tenfold_${isa}_by_hand ${isa} ${by_hand})
  target_compile_options(tenfold_${isa}_by_hand PRIVATE ${by_hand_options})
  tenfold_precompile(tenfold_${isa}_by_hand <simd/target.h>)
  # Highway silences GCC's false alarms about some intrinsics, but a precompiled header drops that.
  # The plain AVX2 build has none, and so goes on looking for real ones.
  if(NOT isa STREQUAL avx2 OR TENFOLD_SANITIZE)
    target_compile_options(tenfold_${isa}_by_hand PRIVATE
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  endif()
endfunction()
