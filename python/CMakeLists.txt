# From Python 3.12 on, one module serves all later versions.
option(TENFOLD_STABLE_ABI "Build for Python's stable ABI; with pip, see wheel.py-api" ON)
if(SKBUILD)
  set(stable_abi_component ${SKBUILD_SABI_COMPONENT})  # as the wheel's name will say
elseif(TENFOLD_STABLE_ABI AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi_component Development.SABIModule)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy
  OPTIONAL_COMPONENTS ${stable_abi_component})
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
nanobind_add_module(_core STABLE_ABI NOMINSIZE ${strip} NB_SUPPRESS_WARNINGS NB_DOMAIN tenfold
  ${bindings})
target_include_directories(_core PRIVATE bindings)
# nanobind's own sources are made to be compiled as one. Their target's name depends on the ABI.
get_directory_property(nanobind_library BUILDSYSTEM_TARGETS)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind-static)
tenfold_unite(${nanobind_library})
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
# Beside the sources, for PYTHONPATH=python. One with CUDA stays in its build folder. Each
# interpreter has its own there, as they may come from builds with different options.
if(NOT SKBUILD AND NOT TENFOLD_CUDA)
  set_target_properties(_core PROPERTIES SUFFIX .${Python_SOABI}.so
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tenfold)
endif()
install(TARGETS _core LIBRARY DESTINATION tenfold COMPONENT python)
# A folder with the licences of what is compiled in, for a wheel that is passed on.
if(SKBUILD AND TENFOLD_NOTICES)
  install(DIRECTORY ${TENFOLD_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endif()
