#include <gtest/gtest.h>

#include "parallel/runtime.hpp"

int main(int argc, char** argv) {
  const chromatex::Runtime runtime;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
