// A check that fails, at which doctest stops a debugger.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <csignal>

TEST_CASE("it burns") {
  CHECK(false);
  if (std::getenv("TRAP")) std::raise(SIGTRAP);
}
