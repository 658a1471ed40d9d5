#include "trace/passthrough/hook.hpp"

#include <gtest/gtest.h>

namespace iwarp::trace::passthrough {
namespace {

template <int driver>
int add(int value) {
  return value + driver;
}

template <int test>
int negate(int (*driver)(int), int value) {
  return -driver(value);
}

template <int... drivers>
std::array<int (*)(int), sizeof...(drivers)> many(std::integer_sequence<int, drivers...> /*all*/) {
  return {add<drivers>...};
}

TEST(Hook, LeadsEachPointerToItsOwnDriverUntilItRunsOut) {
  auto pointers = many(std::make_integer_sequence<int, 18>{});
  for (auto& pointer : pointers) Hook<negate<0>>::install(pointer);
  for (int driver = 0; driver < 18; ++driver) {
    EXPECT_EQ(pointers[driver](100), driver < 16 ? -(100 + driver) : 100 + driver);
  }
}

TEST(Hook, WrapsOnceAndLeavesNullAlone) {
  int (*first)(int) = add<1>;
  int (*second)(int) = add<1>;
  int (*absent)(int) = nullptr;
  for (auto* pointer : {&first, &first, &second, &absent}) Hook<negate<1>>::install(*pointer);
  EXPECT_EQ(first(1), -2);
  EXPECT_EQ(second, first);
  EXPECT_EQ(absent, nullptr);
}

}  // namespace
}  // namespace iwarp::trace::passthrough
