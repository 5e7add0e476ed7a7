# A project that uses tenfold: the installed package, or the source tree in TENFOLD_SOURCE.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(TENFOLD_SOURCE)
  add_subdirectory(${TENFOLD_SOURCE} tenfold)
else()
  find_package(tenfold 0.1 REQUIRED)
endif()

# Only now, to show that tenfold has not switched this project's tests off.
include(CTest)
add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE tenfold::tenfold)
add_test(NAME consumer COMMAND consumer)

add_executable(old_consumer old_consumer.cc)
set_target_properties(old_consumer PROPERTIES CXX_STANDARD 14)
target_compile_definitions(old_consumer PRIVATE CONSUMER_STANDARD=201402)
target_link_libraries(old_consumer PRIVATE tenfold::c)
add_test(NAME old_consumer COMMAND old_consumer)
