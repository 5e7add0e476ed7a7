include(${PROJECT_SOURCE_DIR}/cmake/Highway.cmake)
find_package(Threads REQUIRED)

add_library(tenfold
  capi/accumulator.cc
  capi/call.cc
  capi/cuda_planning.cc
  capi/planning.cc
  capi/queries.cc
  capi/running.cc
  core/dtypes.cc
  core/errors.cc
  core/layout.cc
  core/overlap.cc
  cpu/dispatch.cc
  cuda/multiply_tiling.cc
  cuda/reduce_tiling.cc
  cuda/take_tiling.cc
  exec/bag.cc
  exec/bag_repair.cc
  exec/batch_table.cc
  exec/buckets.cc
  exec/combiner.cc
  exec/group.cc
  exec/group_feed.cc
  exec/group_output.cc
  exec/group_records.cc
  exec/group_store.cc
  exec/group_tile.cc
  exec/index_tile.cc
  exec/pointwise.cc
  exec/reduce.cc
  exec/reduce_feed.cc
  exec/reduce_fold.cc
  exec/reduce_output.cc
  exec/reduce_route.cc
  exec/reduce_screen.cc
  exec/reduce_store.cc
  exec/reduce_tile.cc
  exec/scatter.cc
  exec/scatter_batches.cc
  exec/scatter_narrowing.cc
  exec/scatter_product.cc
  exec/scatter_singles.cc
  exec/scatter_sorted.cc
  exec/scatter_tables.cc
  exec/scratch.cc
  exec/shares.cc
  exec/sort.cc
  exec/stored_states.cc
  exec/take.cc
  exec/transfer.cc
  exec/zero.cc
  numerics/exact_deviation.cc
  numerics/requantization.cc
  numerics/unbounded.cc
  ops/accumulator.cc
  ops/accumulator_bytes.cc
  ops/accumulator_groups.cc
  ops/accumulator_state.cc
  ops/accumulator_update.cc
  ops/array.cc
  ops/checks.cc
  ops/cuda_operands.cc
  ops/cuda_pointwise.cc
  ops/cuda_reduce.cc
  ops/cuda_take.cc
  ops/eager.cc
  ops/eager_indexing.cc
  ops/embedding_bag.cc
  ops/expected_indices.cc
  ops/group_reduce.cc
  ops/group_request.cc
  ops/indexing.cc
  ops/info.cc
  ops/planned_scatter.cc
  ops/pointwise.cc
  ops/quantized.cc
  ops/reduce.cc
  ops/reduce_fusion.cc
  ops/reduce_member.cc
  ops/reduce_passes.cc
  ops/reduce_request.cc
  ops/reduce_single.cc
  ops/reduce_table.cc
  ops/reduce_types.cc
  ops/scatter.cc
  ops/stats.cc
  ops/sum_product.cc
  ops/take.cc
  ops/take_gradient.cc
  plan/bag.cc
  plan/group.cc
  plan/indexing.cc
  plan/pointwise.cc
  plan/reduce.cc
  plan/reduce_loops.cc
  plan/reduce_tiling.cc
  plan/scatter.cc
  plan/take.cc
  runtime/affinity.cc
  runtime/cpu_limits.cc
  runtime/pages.cc
  runtime/pool.cc
  runtime/threads.cc)
add_library(tenfold::tenfold ALIAS tenfold)

# Compiled once for each instruction set.
set(reduce_tables
  cpu/reduce/sum_table.cc
  cpu/reduce/norm_table.cc
  cpu/reduce/gated_table.cc
  cpu/reduce/variance_table.cc
  cpu/reduce/integer_variance_table.cc
  cpu/reduce/arg_table.cc
  cpu/reduce/extreme_table.cc
  cpu/reduce/count_table.cc
  cpu/reduce/exact_table.cc
  cpu/reduce/log_sum_exp_table.cc
  cpu/reduce/quantized_table.cc)
set(kernel_sources
  ${reduce_tables}
  cpu/pack/convert.cc
  cpu/pack/screen.cc
  cpu/pack/move.cc
  cpu/index/bag.cc
  cpu/index/combine.cc
  cpu/index/scatter_sum.cc
  cpu/index/take.cc
  cpu/pointwise/binary.cc
  cpu/table.cc)

# These are vectorised and unrolled by hand, so -O3 would only take longer.
set(hand_tuned ${reduce_tables} cpu/index/bag.cc cpu/index/combine.cc cpu/index/scatter_sum.cc
  cpu/pointwise/binary.cc)
if(TENFOLD_SANITIZE MATCHES address)
  # The kernels neither synchronise nor branch much, so the fuzzer and ThreadSanitizer pass them over.
  string(REPLACE ,fuzzer-no-link "" kernel_sanitizer_options "${sanitizer_options}")
  # Watching the scope of every inlined vector would keep them all in memory, and triple the build.
  set_source_files_properties(${hand_tuned} PROPERTIES
    COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
else()
  set_source_files_properties(${hand_tuned} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  # Interleaves the long chains of several exponentials, which overflow a core's queues one by one.
  set_property(SOURCE cpu/reduce/log_sum_exp_table.cc APPEND PROPERTY COMPILE_OPTIONS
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
