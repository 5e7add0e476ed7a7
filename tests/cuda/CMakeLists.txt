tenfold_test_objects(tenfold_cuda_cases "-O0;-U_FORTIFY_SOURCE"
  calls_test.cc device.cc device_memory.cc multiply_test.cc reduce_test.cc take_test.cc)
target_include_directories(tenfold_cuda_cases SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_executable(tenfold_cuda_tests $<TARGET_OBJECTS:tenfold_support> $<TARGET_OBJECTS:tenfold_jobs>
  $<TARGET_OBJECTS:tenfold_cuda_cases>)
target_link_libraries(tenfold_cuda_tests PRIVATE tenfold::tenfold GTest::gtest_main)

if(TENFOLD_CUDA STREQUAL EMULATED)
  # Shared, so that the Python tests reach the very runtime that the extension uses.
  add_library(tenfold_cuda_emulator SHARED emulator.cc)
  set_target_properties(tenfold_cuda_emulator PROPERTIES CXX_VISIBILITY_PRESET default)
  target_include_directories(tenfold_cuda_emulator PRIVATE
    .. ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(tenfold_cuda_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(tenfold_cuda_emulator PRIVATE tenfold_warnings)
  target_compile_definitions(tenfold_cuda_cases PRIVATE TENFOLD_EMULATED)
endif()
