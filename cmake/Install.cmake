# Installs the library, its headers, a CMake package and a pkg-config file. All are relocatable.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tenfold)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
get_target_property(library_type tenfold TYPE)

if(library_type STREQUAL STATIC_LIBRARY)
  # A C compiler does not link these by itself.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")
  list(REMOVE_DUPLICATES cxx_runtime)
  foreach(library IN LISTS cxx_runtime)
    target_link_libraries(tenfold INTERFACE
      $<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:${library}>>)
    string(APPEND pc_libs " -l${library}")
  endforeach()
  if(TENFOLD_CUDA)
    set(needs_cuda TRUE)
    string(APPEND pc_libs " -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt")
  endif()
  foreach(library IN LISTS CMAKE_DL_LIBS)
    string(APPEND pc_libs " -l${library}")
  endforeach()
  string(APPEND pc_libs " -pthread")
else()
  set(pc_cflags " -DTENFOLD_SHARED")
endif()

install(TARGETS tenfold tenfold_c EXPORT tenfold-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenfold TYPE INCLUDE)
install(EXPORT tenfold-targets NAMESPACE tenfold:: DESTINATION ${package_dir})

configure_package_config_file(cmake/tenfold-config.cmake.in tenfold-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(tenfold-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenfold-config.cmake
  ${PROJECT_BINARY_DIR}/tenfold-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tenfold.pc.in tenfold.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenfold.pc DESTINATION ${pkgconfig_dir})
