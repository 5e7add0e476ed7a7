cmake_minimum_required(VERSION 3.21)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(tenfold VERSION ${version} LANGUAGES CXX)

option(BUILD_TESTING "Build the tests, which need GoogleTest" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_PYTHON "Build the Python extension" OFF)
option(TENFOLD_WERROR "Treat warnings as errors" OFF)
set(TENFOLD_ISAS "" CACHE STRING "Instruction sets to compile, best first; empty for all")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_program(TENFOLD_CCACHE ccache)
if(TENFOLD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${TENFOLD_CCACHE})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(tenfold_warnings INTERFACE)
target_compile_options(tenfold_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion $<$<BOOL:${TENFOLD_WERROR}>:-Werror>)

add_subdirectory(src)
if(TENFOLD_PYTHON)
  add_subdirectory(python)
endif()
if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  include(cmake/GoogleTest.cmake)
  add_subdirectory(tests)
endif()
