# What `cmake --install` puts where. Every part finds the others by a relative path, so the prefix
# may be chosen when installing, and moved afterwards.

# One layout for every prefix. Debian's loader, CMake and pkg-config all search this one.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_LIBRARY_ARCHITECTURE AND EXISTS /etc/debian_version)
  set(CMAKE_INSTALL_LIBDIR lib/${CMAKE_LIBRARY_ARCHITECTURE} CACHE STRING "Where libraries go")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/packaging)

# Raised when a program has to be rebuilt: tests/packaging/abi says when.
set(IWARP_SOVERSION 1)

# All that is installed, without the tests and the examples.
add_custom_target(iwarp_product)

# Each directory is absolute, or relative to the prefix.
function(iwarp_path_between result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from} OUTPUT_VARIABLE path)
  set(${result} ${path} PARENT_SCOPE)
endfunction()

# A search path that CMake rewrites when installing is padded with an empty entry until then, which
# has the loader search the working directory. So one path serves the build tree and the prefix.
function(iwarp_install_target target directory)
  iwarp_path_between(libraries ${directory} ${CMAKE_INSTALL_LIBDIR})
  if(libraries STREQUAL .)
    set(search_path $ORIGIN)
  else()
    set(search_path $ORIGIN/../lib $ORIGIN/${libraries})
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${search_path}"
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ${PROJECT_IS_TOP_LEVEL})
  install(TARGETS ${target} ${ARGN} DESTINATION ${directory})
  add_dependencies(iwarp_product ${target})
endfunction()

# Installs `target` as iwarp::`name`, with the headers of its public include directories.
function(iwarp_install_library target name)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${IWARP_SOVERSION})
  get_target_property(directories ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(directories)
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
      "$<BUILD_INTERFACE:${directories}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    list(TRANSFORM directories APPEND /iwarp)
    install(DIRECTORY ${directories} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
  iwarp_install_target(${target} ${CMAKE_INSTALL_LIBDIR} EXPORT iwarp)
endfunction()

# Further arguments are the packages that a program links after it.
function(iwarp_install_pkg_config library description)
  set(directory ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  iwarp_path_between(headers ${directory} ${CMAKE_INSTALL_INCLUDEDIR})
  list(JOIN ARGN " " requires)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${staging}/${library}.pc @ONLY)
  install(FILES ${staging}/${library}.pc DESTINATION ${directory})
endfunction()

iwarp_install_library(iwarp iwarp)
iwarp_install_library(iwarp-rds rds)
iwarp_install_library(iwarp-dropin dropin)
iwarp_install_library(iwarp-trace trace)
iwarp_install_library(iwarp-probes probes)
iwarp_install_target(iwarp-lttng ${CMAKE_INSTALL_LIBDIR})
# These need none of the others, and valgrind objects to how dlopen() reads "$ORIGIN".
set_target_properties(iwarp-probes iwarp-lttng PROPERTIES INSTALL_RPATH "")

iwarp_install_pkg_config(iwarp "${PROJECT_DESCRIPTION}: the C++ API")
iwarp_install_pkg_config(iwarp-rds "Reliable datagrams over RDMA connections")
iwarp_install_pkg_config(iwarp-dropin "The software device iwarp0 for programs written for rdma-core"
                         librdmacm libibverbs)

# What was written against one release builds against every later one.
write_basic_package_version_file(${staging}/iwarp-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${staging}/iwarp-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/iwarp)
install(EXPORT iwarp NAMESPACE iwarp:: FILE iwarp-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/iwarp)

if(NOT IWARP_BUILD_TOOLS)
  return()
endif()

set(helper_directory ${CMAKE_INSTALL_LIBEXECDIR}/iwarp)
iwarp_install_target(iwarp_command ${CMAKE_INSTALL_BINDIR})
iwarp_install_target(iwarp-survey ${CMAKE_INSTALL_LIBDIR})
get_property(helpers GLOBAL PROPERTY IWARP_HELPERS)
foreach(helper IN LISTS helpers)
  iwarp_install_target(${helper} ${helper_directory})
endforeach()

iwarp_path_between(libraries ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
iwarp_path_between(helpers ${CMAKE_INSTALL_BINDIR} ${helper_directory})
target_compile_definitions(iwarp_tools_common PRIVATE
  IWARP_INSTALLED_LIB="${libraries}" IWARP_INSTALLED_LIBEXEC="${helpers}")

set(manual ${PROJECT_SOURCE_DIR}/tools/manual)
file(MAKE_DIRECTORY ${staging})
add_custom_command(OUTPUT ${staging}/iwarp.1
  COMMAND ${manual}/make-man-page $<TARGET_FILE:iwarp_command> ${staging}/iwarp.1
  DEPENDS iwarp_command ${manual}/make-man-page ${manual}/iwarp.1.in VERBATIM)
add_custom_target(iwarp_man_page ALL DEPENDS ${staging}/iwarp.1)
add_dependencies(iwarp_product iwarp_man_page)
install(FILES ${staging}/iwarp.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/completion.bash RENAME iwarp
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
        REGEX examples/CMakeLists.txt EXCLUDE)
