# The oracle and the harness, where the suite spends its time.
set(support_sources
  support/harness/allocations.cc
  support/reduce/dealer.cc
  support/exact_sum.cc
  support/expectation.cc
  support/reduce/forms.cc
  support/harness/guarded_buffer.cc
  support/harness/harness.cc
  support/layouts.cc
  support/number.cc
  support/reduce/operands.cc
  support/reduce/oracle.cc
  support/reduce/quantized.cc
  support/reduce/check.cc
  support/harness/small_stack.cc
  support/reduce/statistics.cc
  support/tensor.cc
  support/values.cc)

# Mostly glue between the above and the plans.
set(job_sources
  support/harness/every_plan.cc
  support/index/gathers.cc
  support/reduce/groups.cc
  support/harness/job.cc
  support/lines.cc
  support/normalize.cc
  support/order.cc
  support/pointwise.cc
  support/index/scatters.cc)

set(fuzz_sources fuzz/judged_calls.cc fuzz/wild_arguments.cc fuzz/wild_calls.cc)

# The tests of cuda/ need the back end, except that of its plans.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(FILTER test_sources EXCLUDE REGEX "^cuda/")
list(APPEND test_sources capi/field_order.cc cuda/plans_test.cc)

# Apple's compiler comes without it.
if(NOT APPLE)
  set(openmp_by_default ON)
endif()
option(TENFOLD_TEST_OPENMP "Test the OpenMP executor, with -fopenmp" ${openmp_by_default})
if(TENFOLD_TEST_OPENMP)
  # FindOpenMP would name a shared runtime, which the static Arm build cannot link.
  set(openmp -fopenmp)
else()
  list(REMOVE_ITEM test_sources runtime/openmp_test.cc)
endif()

# tenfold_test_objects(TARGET OPTIONS SOURCES...)
function(tenfold_test_objects target options)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PUBLIC tenfold::tenfold tenfold_warnings GTest::gtest)
  target_compile_options(${target} PRIVATE ${options})
  tenfold_precompile(${target} <functional> <string> <gtest/gtest.h>)
endfunction()
tenfold_test_objects(tenfold_support "" ${support_sources})
tenfold_test_objects(tenfold_jobs -O1 ${job_sources})
# Optimising GoogleTest's macros costs more time than it saves.
tenfold_test_objects(tenfold_cases "-O0;-U_FORTIFY_SOURCE;${openmp}" ${test_sources})
tenfold_test_objects(tenfold_fuzz_calls "-O0;-U_FORTIFY_SOURCE" ${fuzz_sources})
find_path(TENFOLD_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
target_include_directories(tenfold_cases SYSTEM PRIVATE ${TENFOLD_DLPACK_INCLUDE})

# Support comes first so that the linker keeps its optimised copies of shared inline functions.
add_executable(tenfold_tests $<TARGET_OBJECTS:tenfold_support> $<TARGET_OBJECTS:tenfold_jobs>
  $<TARGET_OBJECTS:tenfold_fuzz_calls> $<TARGET_OBJECTS:tenfold_cases>)
target_link_libraries(tenfold_tests PRIVATE tenfold::tenfold GTest::gtest_main)
target_link_options(tenfold_tests PRIVATE ${openmp})

# Only the library is sanitized, so that ccache already has the rest. Of these, the first must know
# who owns malloc, and the others synchronise threads.
set_source_files_properties(support/harness/allocations.cc support/harness/job.cc runtime/pool_test.cc
  runtime/cancellation_test.cc engine/scratch_test.cc PROPERTIES
  COMPILE_OPTIONS "${sanitizer_options}" SKIP_PRECOMPILE_HEADERS ON)

# glibc takes a program's thread-local data from each stack, and the CUDA runtime's comes to 20 KiB.
set(stack_bytes "$<IF:$<CONFIG:Release>,65536$<$<STREQUAL:${TENFOLD_CUDA},ON>:+20480>,8388608>")
if(TENFOLD_SANITIZE)
  set(stack_bytes 8388608)
endif()
set_source_files_properties(support/harness/small_stack.cc PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_SMALL_STACK_BYTES=${stack_bytes} SKIP_PRECOMPILE_HEADERS ON)

if(TENFOLD_SANITIZE MATCHES fuzzer)
  target_compile_options(tenfold_fuzz_calls PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(tenfold_fuzzer fuzz/fuzzer.cc $<TARGET_OBJECTS:tenfold_support>
    $<TARGET_OBJECTS:tenfold_jobs> $<TARGET_OBJECTS:tenfold_fuzz_calls>)
  target_include_directories(tenfold_fuzzer PRIVATE .)
  target_link_libraries(tenfold_fuzzer PRIVATE tenfold::tenfold tenfold_warnings GTest::gtest)
  target_link_options(tenfold_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

if(TENFOLD_CUDA)
  add_subdirectory(cuda)
endif()

# Prints hashes of results, to compare between machines.
add_executable(tenfold_corpus EXCLUDE_FROM_ALL bits/corpus.cc support/reduce/forms.cc support/layouts.cc)
target_include_directories(tenfold_corpus PRIVATE .)
target_compile_options(tenfold_corpus PRIVATE -O1)
target_link_libraries(tenfold_corpus PRIVATE tenfold::tenfold tenfold_warnings)

# Shares of the suite for `ctest -j`. The last runs whatever the others do not name.
set(named "")
function(tenfold_add_share name filter)
  add_test(NAME ${name} COMMAND tenfold_tests --gtest_filter=${filter})
  set(named "${named}${filter}:" PARENT_SCOPE)
endfunction()
tenfold_add_share(reduce_integers "ReduceSweep.*/int*:ReduceSweep.*/uint*:ReduceSweep.*/bool")
tenfold_add_share(reduce_floats
  "ReduceSweep.*/float*:ReduceSweep.*/bfloat16:ReduceSweep.*/complex*")
tenfold_add_share(reduce_details "ReduceValues.*:ReduceOptions.*")
tenfold_add_share(statistics
  "OperandSweep.*:OperandValues.*:Exact.*:StatisticsValues.*:Stats.*:Accumulators.*")
tenfold_add_share(same_bits "SameBits.*")
tenfold_add_share(scatters "Scatter.*:TakeGradient.*")
tenfold_add_share(groups "EmbeddingBag.*:GroupReduce.*:GroupMethods.*")
tenfold_add_share(engines "Quantized.*:FloatIndices.*:Engines.*:OpenMP.*")
tenfold_add_share(order "Order.*")
tenfold_add_share(fuzz "Fuzz.*")
tenfold_add_share(fork "Fork.*")
tenfold_add_share(others "-${named}")
