#include <rapidcheck.h>

#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "core/random.hpp"
#include "core/record.hpp"
#include "core/simd.hpp"
#include "core/text.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Fingerprint, MatchesThePublishedHashOfNothing) {
  EXPECT_EQ(Fingerprint::of_bytes("", 0).hex(), "99aa06d3014798d86001c324468d497f");
}

TEST(Fingerprint, SeesOrderAndBoundaries) {
  EXPECT_NE(Fingerprint::of("ab", "c"), Fingerprint::of("a", "bc"));
  EXPECT_NE(Fingerprint::of(1, 2), Fingerprint::of(2, 1));
  EXPECT_EQ(Fingerprint::of("ab", Indices{1}), Fingerprint::of(std::string("ab"), Indices{1}));
}

TEST(RandomStream, DependsOnItsArgumentsAlone) {
  EXPECT_EQ(RandomStream(1, "a", 2, 3).bits(), RandomStream(1, "a", 2, 3).bits());
  EXPECT_NE(RandomStream(1, "a", 2, 3).bits(), RandomStream(1, "a", 3, 2).bits());
  EXPECT_NE(RandomStream(1, "a").bits(), RandomStream(1, "b").bits());
}

TEST(RandomStream, DrawsStandardNormals) {
  RandomStream random(1, "normal");
  double sum = 0;
  double squares = 0;
  for (int draw = 0; draw < 40000; ++draw) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 40000, 0, 0.02);
  EXPECT_NEAR(squares / 40000, 1, 0.03);
}

TEST(Text, CellsKeepFormulasAsTextAndNumbersAsNumbers) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-1"), "-1");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(Text, TheFormulaGuardComesOffAgain) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("'=+-@1a")));
    RC_ASSERT(std::string(without_formula_guard(csv_cell(text))) == text);
  }));
}

TEST(Text, SplitsAndSuggests) {
  EXPECT_THAT(split_text("a,,b", ','), ElementsAre("a", "", "b"));
  const std::vector<std::string> known = {"lab", "levels"};
  EXPECT_THAT(suggestion("levles", known), HasSubstr("'levels'"));
  EXPECT_EQ(suggestion("threads", known), "");
}

TEST(Files, WritesWholeFilesAndNamesMissingOnes) {
  const Scratch scratch;
  write_file(scratch / "a", "one");
  write_file(scratch / "a", "two");
  EXPECT_EQ(read_file(scratch / "a"), "two");
  EXPECT_FALSE(fs::exists(draft_of(scratch / "a")));
  EXPECT_THAT(refusal([&] { read_file(scratch / "b"); }), HasSubstr("No such file"));
}

TEST(Simd, AnUnknownTargetListsTheKnownOnes) {
  EXPECT_THAT(refusal([] { use_simd_target("mmx"); }), HasSubstr(simd_targets().front()));
}

struct Nested {
  std::optional<std::string> name;
  std::map<int, std::vector<std::pair<std::string, uint64_t>>> lists;
  Matrix<float> matrix;
  static auto fields(auto& self) { return std::tie(self.name, self.lists, self.matrix); }
  bool operator==(const Nested&) const = default;
};

TEST(Record, HoldsANestedStructExactly) {
  Nested value{"x", {{3, {{"a", UINT64_MAX}, {"", 1}}}, {4, {}}}, Matrix<float>(2, 3)};
  value.matrix(1, 2) = 0.1F;
  EXPECT_EQ(from_record<Nested>(to_record(value)), value);
  EXPECT_EQ(from_record<Nested>(to_record(Nested{})), Nested{});
}

}  // namespace
}  // namespace chromatex
