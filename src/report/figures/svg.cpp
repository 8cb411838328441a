#include "report/figures/svg.hpp"

#include <array>
#include <cmath>

namespace chromatex {

Markup svg_text(double x, double y, std::string_view text, const TextStyle& style) {
  constexpr std::array anchors = {"start", "middle", "end"};
  const Markup turn =
      style.upright ? markup(R"svg( transform="rotate(-90 {:.1f} {:.1f})")svg", x, y) : Markup();
  return markup(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" font-size="{:.3g}" fill="{}"{}>)"
                "{}</text>\n",
                x, y + 0.35 * style.size, anchors[size_t(style.anchor)], style.size, style.colour,
                turn, text);
}

Markup svg_line(double x1, double y1, double x2, double y2, const char* colour) {
  return markup(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", x1, y1, x2, y2, colour);
}

Markup svg_box(double x, double y, double width, double height, std::string_view colour) {
  return markup(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x, y,
                width, height, colour);
}

Markup svg_drawing(double width, double height, std::string_view title, const Markup& body) {
  return markup(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                R"(viewBox="0 0 {0} {1}" role="img" aria-label="{2}" )"
                R"(font-family="Helvetica, Arial, Roboto, sans-serif">)"
                "\n{3}\n{4}</svg>\n",
                std::ceil(width), std::ceil(height), title,
                svg_box(0, 0, std::ceil(width), std::ceil(height), "#fff"), body);
}

}  // namespace chromatex
