// Our private copy of libstdc++ allocates a pool for exceptions as it is loaded. Valgrind has the
// shared library free its own, and would list this one among the program's leaks.

// NOLINTBEGIN(readability-identifier-naming)
namespace __gnu_cxx {
void __freeres() noexcept;
}
// NOLINTEND(readability-identifier-naming)

namespace iwarp::trace {
namespace {

[[gnu::destructor(101)]] void free_exception_pool() { __gnu_cxx::__freeres(); }

}  // namespace
}  // namespace iwarp::trace
