#include <rapidcheck.h>

#include <set>
#include <sstream>

#include "report/figures/charts.hpp"
#include "report/markup.hpp"
#include "report/wording.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

TEST(Markup, EscapesTextButNotMarkup) {
  EXPECT_EQ(markup("<p>{} {} {:.1f}</p>", "<b>\"&", markup("<br>"), 0.25 + 1).source(),
            "<p>&lt;b&gt;&quot;&amp; <br> 1.2</p>");
}

TEST(Markup, ReplacesWhatXmlForbids) {
  EXPECT_EQ(Markup("é\x01|\xFF|\xEF\xBF\xBF|\xED\xA0\x80|\n|\xE2\x82").source(), "é�|�|�|���| |��");
}

TEST(Markup, AnyBytesBecomeHarmless) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string source = Markup(bytes).source();
    RC_ASSERT(source.find_first_of("<>\"") == source.npos);
    for (unsigned char byte : source) RC_ASSERT(byte >= 0x20 && byte < 0xF5);
    RC_ASSERT(width_in_ems(shortened(bytes, 6)) <= 6.001);
  }));
}

TEST(Markup, ShortensInTheMiddleAtWholeCharacters) {
  EXPECT_EQ(shortened("granite", 6), "granite");
  EXPECT_EQ(shortened("花崗岩花崗岩の標本", 5), "花崗…標本");
}

TEST(Markup, Counts) {
  EXPECT_EQ(counted(1, "class"), "1 class");
  EXPECT_EQ(counted(1'002'003, "class"), "1,002,003 classes");
}

TEST(LineChart, EntersFromBelowWhereEarlyPointsAreOffTheAxis) {
  LineChart chart{{"x", "x"}, {"y", "y", true}, {{"s", 0, {{0, 0.2}, {4, 1}, {5, 0.8}}}}};
  chart.fitted_from = 4;
  const Figure figure = draw_lines(chart);
  EXPECT_THAT(figure.csv, testing::HasSubstr("s,0,0.2\n"));
  // The line passes 80% at x = 3, three fifths of the way from 66 to 420.
  EXPECT_THAT(figure.svg.source(), testing::HasSubstr("points=\"278.4,252.0 "));
}

TEST(LineChart, KeepsEveryPointInsideItsFrame) {
  EXPECT_TRUE(rc::check([](const std::vector<int>& values, bool flat) {
    Series series{"s", 0, {}};
    for (int value : values) {
      series.points.push_back({double(series.points.size()), flat ? 1 : value / 1e3});
    }
    const std::string svg = draw_lines({{"x", "x"}, {"y", "y"}, {series}}).svg.source();
    std::istringstream corners(svg.substr(svg.find("points=\"") + 8));
    size_t count = 0;
    char comma = 0;
    for (double x = 0, y = 0; corners >> x >> comma >> y; ++count) {
      RC_ASSERT(x > 0 && x < 440 && y > 0 && y < 260);
    }
    RC_ASSERT(count == values.size());
  }));
}

}  // namespace
}  // namespace chromatex
