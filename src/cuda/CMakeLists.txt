# Adds the back end that TENFOLD_CUDA names to the library. Its objects have targets of their own,
# so that the library's are compiled alike with and without it.
add_library(tenfold_cuda_host OBJECT devices.cc run.cc)
target_compile_options(tenfold_cuda_host PRIVATE ${sanitizer_options})
target_link_libraries(tenfold_cuda_host PRIVATE tenfold_warnings)

set(kernel_files
  kernels/extremes.cu
  kernels/float_totals.cu
  kernels/integer_totals.cu
  kernels/multiply.cu
  kernels/products.cu
  kernels/take.cu)
add_library(tenfold_cuda_kernels OBJECT ${kernel_files})

if(TENFOLD_CUDA STREQUAL EMULATED)
  set_source_files_properties(${kernel_files} PROPERTIES LANGUAGE CXX)
  target_compile_options(tenfold_cuda_kernels PRIVATE ${strict_math} -O1
    -fsanitize=undefined -fsanitize-undefined-trap-on-error)
  target_link_libraries(tenfold_cuda_kernels PRIVATE tenfold_warnings)
  set(runtime tenfold_cuda_emulator)
  set(driver libtenfold_cuda_emulator.so)
else()
  # No fused multiply-add, as on the CPU. A kernel that spills or needs a stack is a slow one.
  target_compile_options(tenfold_cuda_kernels PRIVATE -fmad=false --expt-relaxed-constexpr
    "SHELL:-Xptxas --warn-on-spills,--warn-on-local-memory-usage"
    "$<$<BOOL:${TENFOLD_WERROR}>:SHELL:-Werror all-warnings -Xptxas --warning-as-error>")
  set(runtime CUDA::cudart_static)
  set(driver libcuda.so.1)
endif()
target_compile_definitions(tenfold_cuda_host PRIVATE TENFOLD_CUDA_DRIVER="${driver}")

foreach(target tenfold_cuda_host tenfold_cuda_kernels)
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_sources(tenfold PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
target_link_libraries(tenfold PRIVATE $<LINK_ONLY:${runtime}>)
