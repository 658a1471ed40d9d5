# What the libraries need. The tools and the tests find their own.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Boost.MSM 1.74 does not compile as C++20.
find_package(Boost 1.81 REQUIRED CONFIG)
pkg_check_modules(LttngUst REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(Ibverbs REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(Rdmacm REQUIRED IMPORTED_TARGET librdmacm)
