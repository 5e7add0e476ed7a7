cmake_minimum_required(VERSION 3.21)
project(tenfold_cpp_example LANGUAGES CXX)

find_package(tenfold REQUIRED)
find_package(OpenMP)

add_executable(classifier_head classifier_head.cc)
target_link_libraries(classifier_head PRIVATE tenfold::tenfold
  $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
# Plans need neither.
target_compile_options(classifier_head PRIVATE -fno-exceptions -fno-rtti)

enable_testing()
add_test(NAME classifier_head COMMAND classifier_head)
set_tests_properties(classifier_head PROPERTIES PASS_REGULAR_EXPRESSION
  "^image 0: channel 7, mean 12.25, label 2\nimage 1: channel 300, mean 12.50, label 0\n$")
