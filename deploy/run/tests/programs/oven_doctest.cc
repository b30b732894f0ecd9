// A check that fails, at which doctest stops a debugger.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

TEST_CASE("it burns") { CHECK(false); }
