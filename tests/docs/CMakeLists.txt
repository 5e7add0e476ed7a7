# Compiles and runs the C and C++ samples of the manual, against an installed tenfold.
cmake_minimum_required(VERSION 3.21)
project(tenfold_docs LANGUAGES C CXX)

find_package(tenfold REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB pages CONFIGURE_DEPENDS ../../README.md ../../docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} extract.py)
execute_process(
  COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/extract.py ${PROJECT_BINARY_DIR} ${pages}
  OUTPUT_VARIABLE sources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
# Samples may leave their results unused, and compile sooner unoptimised.
add_compile_options(-O0 -UNDEBUG -U_FORTIFY_SOURCE -Wno-unused-variable -Wno-unused-but-set-variable)
include_directories(.)

enable_testing()
foreach(source IN LISTS sources)
  string(MAKE_C_IDENTIFIER ${source} name)
  add_executable(${name} ${PROJECT_BINARY_DIR}/${source})
  if(source MATCHES "\\.c$")
    target_link_libraries(${name} PRIVATE tenfold::c OpenMP::OpenMP_C)
  else()
    target_link_libraries(${name} PRIVATE tenfold::tenfold)
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/check_output.py
    $<TARGET_FILE:${name}> ${PROJECT_BINARY_DIR}/${source})
endforeach()
