cmake_minimum_required(VERSION 3.21)
project(tenfold_c_example C)

find_package(tenfold REQUIRED)

add_executable(classifier classifier.c)
set_target_properties(classifier PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(classifier PRIVATE tenfold::c m)

enable_testing()
add_test(NAME classifier COMMAND classifier)
set_tests_properties(classifier PROPERTIES PASS_REGULAR_EXPRESSION
"^sentence 0: weather, 96%
sentence 1: sport, 77%
sentence 0: food, 91%
sentence 1: weather, 58%
refused: embedding_bag: index 9 at position [^\n]*
$")
