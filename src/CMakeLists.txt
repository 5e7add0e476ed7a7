find_package(Threads REQUIRED)

# What lies in pack/ or in a folder named kernels/ is compiled once for each instruction set.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
set(kernel_sources ${sources})
list(FILTER kernel_sources INCLUDE REGEX "^pack/|/kernels/")
# The end of this file chooses between the first and the others of cuda/.
list(REMOVE_ITEM sources ${kernel_sources} cuda/absent.cc cuda/devices.cc cuda/run.cc)
add_library(tenfold ${sources})
add_library(tenfold::tenfold ALIAS tenfold)
tenfold_unite_by_folder(tenfold)

# The layouts of the most results that stats can have take 17 KiB, and a plan may not allocate.
tenfold_frame_limit(stats_limit 24576)
set_source_files_properties(capi/planning.cc capi/running.cc PROPERTIES
  COMPILE_OPTIONS "${stats_limit}")

# The same bits everywhere: no fused multiply-add, and no fast math from a parent project.
set(strict_math -fno-fast-math -ffp-contract=off -fno-math-errno)

include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)
foreach(isa IN LISTS isas)
  tenfold_add_kernels(${isa} ${kernel_sources})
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
