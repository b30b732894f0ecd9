// Catch2's cases round a crash.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

namespace oven {
int *volatile nowhere;
__attribute__((noinline)) int ReadHeat() { return *nowhere + 1; }
}  // namespace oven

TEST_CASE("it starts", "[oven]") { CHECK(true); }
TEST_CASE("it heats", "[oven]") { CHECK(oven::ReadHeat() == 1); }
TEST_CASE("it bakes [bread], and rolls", "[oven]") { CHECK(true); }
TEST_CASE("it burns", "[oven]") { CHECK(false); }
TEST_CASE("it was not asked for", "[grill]") { CHECK(false); }
