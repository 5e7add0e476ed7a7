# The oracle and the harness, where the suite spends its time.
set(support_sources
  support/allocations.cc
  support/dealer.cc
  support/exact_sum.cc
  support/expectation.cc
  support/forms.cc
  support/guarded_buffer.cc
  support/harness.cc
  support/layouts.cc
  support/number.cc
  support/operands.cc
  support/oracle.cc
  support/reduce_check.cc
  support/statistics.cc
  support/tensor.cc
  support/values.cc)

# Mostly glue between the above and the plans.
set(job_sources support/gathers.cc support/groups.cc support/job.cc support/scatters.cc)

set(test_sources
  ops/accumulator_test.cc
  ops/arithmetic_test.cc
  ops/bags_and_groups_test.cc
  ops/eager_test.cc
  ops/errors_test.cc
  ops/exact_test.cc
  ops/group_methods_test.cc
  ops/indexing_errors_test.cc
  ops/multiply_test.cc
  ops/plans_test.cc
  ops/reduce_operands_test.cc
  ops/reduce_options_test.cc
  ops/reduce_sweep_test.cc
  ops/reduce_values_test.cc
  ops/same_bits_test.cc
  ops/scatter_test.cc
  ops/statistics_errors_test.cc
  ops/statistics_values_test.cc
  ops/stats_test.cc
  ops/streaming_test.cc
  ops/sum_product_test.cc
  ops/take_test.cc
  runtime/cpu_limits_test.cc
  runtime/pool_test.cc
  support/oracle_test.cc)

# Support comes first so that the linker keeps its optimised copies of shared inline functions.
add_executable(tenfold_tests ${support_sources} ${job_sources} ${test_sources})
target_include_directories(tenfold_tests
  PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenfold_tests PRIVATE tenfold::tenfold tenfold_warnings GTest::gtest_main)

# Optimising GoogleTest's macros costs more time than it saves.
set_source_files_properties(${test_sources} PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
set_source_files_properties(${job_sources} PROPERTIES COMPILE_OPTIONS -O1)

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
tenfold_add_share(fork "Fork.*")
tenfold_add_share(others "-${named}")
