// googletest's cases round a crash. OVEN holds the words that make each of them go wrong.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

namespace oven {
int *volatile nowhere;
__attribute__((noinline)) int ReadHeat() { return *nowhere + 1; }
__attribute__((noinline)) int CloseDoor() { return nowhere[4] + 2; }

bool Is(const char *word) { return std::getenv("OVEN") && std::strstr(std::getenv("OVEN"), word); }

// True only the first time in this folder.
bool IsFirstRun() { return !std::ifstream("has-run") && std::ofstream("has-run"); }
}  // namespace oven

TEST(OvenDeathTest, RefusesMetal) { EXPECT_DEATH(std::abort(), "^$"); }
TEST(OvenTest, Starts) {}

TEST(OvenTest, Heats) {
  if (oven::Is("always") || (oven::Is("once") && oven::IsFirstRun())) EXPECT_EQ(oven::ReadHeat(), 1);
  if (oven::Is("aside")) std::thread(oven::ReadHeat).join();
}

TEST(OvenTest, DISABLED_Grills) { FAIL(); }
TEST(OvenTest, Bakes) { EXPECT_FALSE(oven::Is("fails")); }
TEST(OvenTest, Steams) { GTEST_SKIP(); }

TEST(OvenTest, Closes) {
  if (oven::Is("twice")) EXPECT_EQ(oven::CloseDoor(), 2);
  if (oven::Is("hangs")) pause();
}

struct RackTest : testing::TestWithParam<int> {
  static void TearDownTestSuite() { EXPECT_FALSE(oven::Is("messy")); }
};

TEST_P(RackTest, Fits) { EXPECT_GT(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Sizes, RackTest, testing::Values(1, 2));
