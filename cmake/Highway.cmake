# Sets TENFOLD_HIGHWAY_INCLUDE. Only Highway's headers are used, so nothing links against libhwy.
set(TENFOLD_HIGHWAY_INCLUDE "" CACHE PATH "The folder that holds hwy/highway.h; empty to search")
if(TENFOLD_HIGHWAY_INCLUDE)
  return()
endif()

find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  message(STATUS "Highway ${hwy_VERSION}: ${hwy_DIR}")
  get_target_property(TENFOLD_HIGHWAY_INCLUDE hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
  return()
endif()

set(release 1.4.0)
set(TENFOLD_HIGHWAY_URL "https://github.com/google/highway/archive/refs/tags/${release}.tar.gz"
  CACHE STRING "Where to fetch Highway if it is not installed")
set(TENFOLD_HIGHWAY_SHA256 "e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c"
  CACHE STRING "That archive's checksum")
set(archive ${PROJECT_BINARY_DIR}/highway-${release}.tar.gz)
set(TENFOLD_HIGHWAY_INCLUDE ${PROJECT_BINARY_DIR}/highway-${release})

if(NOT EXISTS ${TENFOLD_HIGHWAY_INCLUDE}/hwy/highway.h)
  # FetchContent would stop with its own error, which does not say what to install.
  message(STATUS "Highway is not installed; fetching ${TENFOLD_HIGHWAY_URL}")
  file(DOWNLOAD ${TENFOLD_HIGHWAY_URL} ${archive} STATUS status INACTIVITY_TIMEOUT 30 TLS_VERIFY ON)
  list(POP_FRONT status failed reason)
  if(NOT failed)
    file(SHA256 ${archive} checksum)
    if(NOT checksum STREQUAL TENFOLD_HIGHWAY_SHA256)
      set(failed TRUE)
      set(reason "its checksum is ${checksum}")
    endif()
  endif()
  if(failed)
    message(FATAL_ERROR "tenfold needs Google Highway 1.0.3 or later, and fetching it failed "
      "(${reason}). Install libhwy-dev (Debian, Ubuntu), highway-devel (Fedora), libhwy "
      "(conda-forge) or highway (Homebrew).")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR})
endif()
