# The Debian package that `cpack` makes of what Install.cmake installs.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The iwarp project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "\
Runs programs written for rdma-core with no adapter, kernel module or root,
records each step of their connections with LTTng, and says why one failed.
It holds the iwarp command, the libraries and their headers.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# dpkg-shlibdeps finds the libraries that are linked. These are run: the daemon records, and the
# demo runs rping.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(IWARP_BUILD_TOOLS)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "lttng-tools (>= 2.13), rdmacm-utils")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS babeltrace2)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, librdmacm-dev, perftest, libfabric-bin, ucx-utils")
endif()

include(CPack)
