find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

if(NOT SKBUILD)
  set(strip NOSTRIP)  # for profilers
endif()
file(GLOB_RECURSE bindings CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bindings/*.cc)
if(SKBUILD)
  list(FILTER bindings EXCLUDE REGEX task_trace)
else()
  add_compile_definitions(TENFOLD_TRACES_TASKS)  # for the tests and benchmarks alone
endif()
# The domain keeps our settings apart from those of other nanobind modules.
nanobind_add_module(_core NOMINSIZE ${strip} NB_SUPPRESS_WARNINGS NB_DOMAIN tenfold ${bindings})
target_include_directories(_core PRIVATE bindings)
# nanobind's own sources are made to be compiled as one. A free-threaded Python has another name for them.
if(TARGET nanobind-static)
  tenfold_unite(nanobind-static)
endif()
tenfold_unite_by_folder(_core)
# It includes NumPy's header in a way of its own.
set_source_files_properties(bindings/module.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
tenfold_precompile(_core <nanobind/nanobind.h>)
# A small call passes through many short functions, so inline across them. That leaves a static
# library that only this very compiler can link, and so is not to be installed.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_lto LANGUAGES CXX)
if(has_lto AND CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_CXX_COMPILER_ID STREQUAL GNU
    AND NOT TENFOLD_INSTALL)
  set_target_properties(_core tenfold PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()
target_link_libraries(_core PRIVATE tenfold::tenfold ${CMAKE_DL_LIBS} tenfold_warnings tenfold_small_frames)
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
# Beside the sources, for PYTHONPATH=python. One with CUDA stays in its build folder.
if(NOT SKBUILD AND NOT TENFOLD_CUDA)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tenfold)
endif()
install(TARGETS _core LIBRARY DESTINATION tenfold COMPONENT python)
