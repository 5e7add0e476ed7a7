include(${PROJECT_SOURCE_DIR}/cmake/Highway.cmake)
find_package(Threads REQUIRED)

# What lies in pack/ or in a folder named kernels/ is compiled once for each instruction set.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
set(kernel_sources ${sources})
list(FILTER kernel_sources INCLUDE REGEX "^pack/|/kernels/")
# The end of this file chooses among the last three.
list(REMOVE_ITEM sources ${kernel_sources} cuda/absent.cc cuda/queue.cc cuda/run.cc)
add_library(tenfold ${sources})
add_library(tenfold::tenfold ALIAS tenfold)

# These are vectorised and unrolled by hand, so -O3 would only take longer.
set(hand_tuned ${kernel_sources})
list(FILTER hand_tuned EXCLUDE REGEX "^pack/|/take.cc$")
if(TENFOLD_SANITIZE MATCHES address)
  # The kernels neither synchronise nor branch much, so the fuzzer and ThreadSanitizer pass them over.
  string(REPLACE ,fuzzer-no-link "" kernel_sanitizer_options "${sanitizer_options}")
  # Watching the scope of every inlined vector would keep them all in memory, and triple the build.
  set_source_files_properties(${hand_tuned} PROPERTIES
    COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
else()
  set_source_files_properties(${hand_tuned} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  # Interleaves the long chains of several exponentials, which overflow a core's queues one by one.
  set_property(SOURCE reduce/kernels/log_sum_exp_table.cc APPEND PROPERTY COMPILE_OPTIONS
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-fschedule-insns;-fsched-pressure>")
endif()

# The layouts of the most results that stats can have take 17 KiB, and a plan may not allocate.
tenfold_frame_limit(stats_limit 24576)
set_source_files_properties(capi/planning.cc capi/running.cc PROPERTIES
  COMPILE_OPTIONS "${stats_limit}")

# The same bits everywhere: no fused multiply-add, and no fast math from a parent project.
set(strict_math -fno-fast-math -ffp-contract=off -fno-math-errno)

if(TENFOLD_ISAS)
  set(isas ${TENFOLD_ISAS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(isas avx512 avx2 sse4)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(isas neon)
else()
  message(FATAL_ERROR "tenfold runs on x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

foreach(isa IN LISTS isas)
  if(NOT isa MATCHES "^(avx512|avx2|sse4|neon)$")
    message(FATAL_ERROR "TENFOLD_ISAS: '${isa}' is not one of avx512, avx2, sse4 and neon")
  endif()
  string(TOUPPER ${isa} upper)
  add_library(tenfold_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(tenfold_${isa} PRIVATE TENFOLD_ISA=${isa} TENFOLD_ISA_${upper})
  # In debug and sanitized builds, Highway's assertions would need its library.
  target_compile_definitions(tenfold_${isa} PRIVATE HWY_IS_DEBUG_BUILD=0)
  target_include_directories(tenfold_${isa} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(tenfold_${isa} SYSTEM PRIVATE ${TENFOLD_HIGHWAY_INCLUDE})
  target_compile_options(tenfold_${isa} PRIVATE
    ${strict_math} -fno-exceptions ${kernel_sanitizer_options})
  if(isa STREQUAL neon)
    # Ranks and integer totals wrap, but GCC's NEON intrinsics are plain signed arithmetic.
    target_compile_options(tenfold_${isa} PRIVATE -fwrapv)
  endif()
  target_link_libraries(tenfold_${isa} PRIVATE tenfold_warnings tenfold_small_frames)
  target_sources(tenfold PRIVATE $<TARGET_OBJECTS:tenfold_${isa}>)
  string(APPEND each_isa " X(${isa})")
endforeach()
file(CONFIGURE OUTPUT generated/build_config.h CONTENT
  "#pragma once\n#define TENFOLD_VERSION \"${PROJECT_VERSION}\"\n#define TENFOLD_FOR_EACH_ISA(X)${each_isa}\n")

if(TENFOLD_CUDA)
  add_subdirectory(cuda)
else()
  target_sources(tenfold PRIVATE cuda/absent.cc)
endif()

tenfold_precompile(tenfold)
target_compile_features(tenfold PUBLIC cxx_std_20)
target_include_directories(tenfold
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE . ${CMAKE_CURRENT_BINARY_DIR}/generated)
# A parent project may have switched exceptions off.
target_compile_options(tenfold PRIVATE ${strict_math} -fexceptions ${sanitizer_options})
target_link_libraries(tenfold PRIVATE
  Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:tenfold_warnings> $<BUILD_INTERFACE:tenfold_small_frames>)
if(BUILD_SHARED_LIBS)
  target_compile_definitions(tenfold PUBLIC TENFOLD_SHARED)
  set_target_properties(tenfold PROPERTIES VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
    configure_file(exports.map.in ${exports} @ONLY)
    # The pool's threads outlive dlclose.
    target_link_options(tenfold PRIVATE LINKER:-z,nodelete LINKER:--version-script=${exports})
    set_target_properties(tenfold PROPERTIES LINK_DEPENDS ${exports})
  endif()
endif()

# For users of the C interface, whose own C++ need not be C++20.
add_library(tenfold_c INTERFACE)
add_library(tenfold::c ALIAS tenfold_c)
set_target_properties(tenfold_c PROPERTIES EXPORT_NAME c)
target_include_directories(tenfold_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tenfold_c INTERFACE $<LINK_ONLY:tenfold::tenfold>)
