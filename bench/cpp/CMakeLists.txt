cmake_minimum_required(VERSION 3.21)
project(tenfold_benchmarks LANGUAGES CXX)

add_subdirectory(../.. tenfold EXCLUDE_FROM_ALL)
find_package(benchmark REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# oneDNN's own package asks for OpenCL's headers, which its CPU engine does not need.
find_library(ONEDNN dnnl REQUIRED)

add_executable(reductions eigen.cc main.cc onednn.cc)
target_link_libraries(reductions PRIVATE
  tenfold::tenfold benchmark::benchmark Eigen3::Eigen ${ONEDNN})
target_compile_options(reductions PRIVATE -Wall -Wextra)
# Eigen picks its instructions when it is compiled; the others, when they run.
set_source_files_properties(eigen.cc PROPERTIES COMPILE_OPTIONS -march=native)
