#pragma once

#include "report/markup.hpp"

namespace chromatex {

/// A drawing that stands alone as a file, and the numbers that it shows.
struct Figure {
  Markup svg;
  std::string csv;
};

enum class Anchor { start, middle, end };

struct TextStyle {
  Anchor anchor = Anchor::start;
  double size = 12;
  bool upright = false;  // reads from bottom to top
  const char* colour = "#222";
};

/// `y` is the middle of the line of text.
Markup svg_text(double x, double y, std::string_view text, const TextStyle& style = {});
Markup svg_line(double x1, double y1, double x2, double y2, const char* colour);
Markup svg_box(double x, double y, double width, double height, std::string_view colour);

/// A whole SVG file. It is styled by attributes alone, which every drawing program reads.
Markup svg_drawing(double width, double height, std::string_view title, const Markup& body);

}  // namespace chromatex
