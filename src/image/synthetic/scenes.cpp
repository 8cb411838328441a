#include <array>
#include <format>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/random.hpp"
#include "image/resize.hpp"
#include "image/synthetic/noise.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace synthetic {
namespace {

constexpr int scene_width = 192;
constexpr int scene_height = 128;

using Paint = cv::Scalar;  // R, G, B

Paint mixed(const Paint& from, const Paint& to, double share) { return from + (to - from) * share; }

// Positions run from 0 to 1 across and down; sizes are shares of the height. No call draws two
// random numbers among its arguments, since compilers differ in their order.
class Canvas {
 public:
  explicit Canvas(const RandomStream& random)
      : random_(random), pixels_(height, width, CV_8UC3, Paint::all(0)) {}

  double between(double low, double high) { return random_.uniform(low, high); }
  bool chance(double share) { return random_.uniform() < share; }

  Paint varied(Paint paint, double amount = 14) {
    const double lighter = between(-amount, amount);
    for (int c = 0; c < 3; ++c) paint[c] += lighter + between(-amount, amount) / 2;
    return paint;
  }

  // Fills everything under a skyline with a vertical gradient, mottled by `grain` levels.
  void layer(double top, double relief, double peaks, Paint upper, Paint lower, double grain) {
    const uint32_t key = random_.bits();
    upper = varied(upper);
    lower = varied(lower);
    for (int x = 0; x < width; ++x) {
      const float along = peaks * x / width;
      const double rise = value_noise(key, along, 0) + 0.25 * value_noise(key, 3.1F * along, 9);
      for (int y = std::max(0.0, (top - relief * rise) * height); y < height; ++y) {
        const double depth = std::clamp((double(y) / height - top) / (1 - top), 0.0, 1.0);
        const double mottle = grain > 0 ? grain * value_noise(key, x / 14.0F, y / 3.0F) : 0;
        for (int c = 0; c < 3; ++c) {
          pixels_.ptr(y, x)[c] = to_byte(upper[c] + (lower[c] - upper[c]) * depth + mottle);
        }
      }
    }
  }

  void oval(double x, double y, double across, double down, const Paint& paint) {
    cv::ellipse(pixels_, at(x, y), cv::Size(across * height, down * height), 0, 0, 360, paint,
                cv::FILLED);
  }
  // These two stand on (x, y).
  void box(double x, double y, double half_width, double tall, const Paint& paint) {
    cv::rectangle(pixels_, at(x, y, -half_width), at(x, y - tall, half_width), paint, cv::FILLED);
  }
  void peak(double x, double y, double half_width, double tall, const Paint& paint) {
    const std::vector corners = {at(x, y, -half_width), at(x, y, half_width), at(x, y - tall)};
    cv::fillConvexPoly(pixels_, corners, paint);
  }

  // Calls draw(x, y, size) from `least` to `most` times, from far to near.
  template <class Draw>
  void scatter(int least, int most, double top, double bottom, Draw draw) {
    const int count = least + random_.below(most - least + 1);
    for (int i = 0; i < count; ++i) {
      const double nearness = (i + random_.uniform()) / count;
      const double x = between(0.02, 0.98);
      draw(x, top + (bottom - top) * nearness, (0.6 + 0.6 * nearness) * between(0.8, 1.2));
    }
  }

  Image photograph(const Paint& cast) {
    const Paint gains = varied(cast, 0.08);
    const uint32_t key = random_.bits();
    Image image = resize({pixels_.data, nullptr, width, height, width}, scene_width, scene_height);
    for (size_t i = 0; i < image.rgb.size(); ++i) {
      image.rgb[i] = to_byte(image.rgb[i] * gains[i % 3] + 3 * lattice_value(key, i / 3, 0));
    }
    return image;
  }

 private:
  // Twice the final size, for smooth edges.
  static constexpr int width = 2 * scene_width;
  static constexpr int height = 2 * scene_height;

  static cv::Point at(double x, double y, double aside = 0) {
    return {int(x * width + aside * height), int(y * height)};
  }

  RandomStream random_;
  cv::Mat pixels_;
};

void day_sky(Canvas& canvas) {
  const Paint zenith = mixed({70, 135, 215}, {140, 160, 190}, canvas.between(0, 0.8));
  canvas.layer(0, 0, 0, zenith, {235, 240, 245}, 0);
  canvas.scatter(0, 4, 0.08, 0.3, [&](double x, double y, double size) {
    const Paint white = canvas.varied({244, 245, 248}, 4);
    canvas.oval(x, y, 0.17 * size, 0.035 * size, white);
    canvas.oval(x - 0.02, y - 0.03 * size, 0.08 * size, 0.045 * size, white);
  });
}

void fir(Canvas& canvas, double x, double y, double tall) {
  const Paint needles = canvas.varied({32, 88, 52});
  canvas.box(x, y, 0.03 * tall, 0.2 * tall, {74, 52, 36});
  for (int tier = 0; tier < 3; ++tier) {
    canvas.peak(x, y - (0.12 + 0.22 * tier) * tall, (0.26 - 0.06 * tier) * tall, 0.44 * tall,
                needles + Paint::all(7 * tier));
  }
}

Paint bright_paint(Canvas& canvas) {
  const std::array<Paint, 4> paints = {
      {{220, 60, 55}, {245, 205, 60}, {245, 240, 235}, {170, 95, 195}}};
  return paints[size_t(canvas.between(0, paints.size()))];
}

void beach(Canvas& canvas) {
  day_sky(canvas);
  const double horizon = canvas.between(0.3, 0.5);
  const double shore = horizon + canvas.between(0.12, 0.3);
  canvas.layer(horizon, 0, 0, {30, 115, 170}, {110, 220, 205}, 10);
  canvas.layer(shore - 0.02, 0.03, 3, {240, 245, 245}, {240, 245, 245}, 0);
  canvas.layer(shore, 0.03, 2, {220, 198, 150}, {238, 216, 168}, 6);
  canvas.scatter(1, 4, shore + 0.08, 0.98, [&](double x, double y, double size) {
    canvas.box(x, y, 0.004, 0.18 * size, {90, 70, 55});
    canvas.peak(x, y - 0.15 * size, 0.13 * size, 0.07 * size, bright_paint(canvas));
  });
}

void forest(Canvas& canvas) {
  day_sky(canvas);
  const double ground = canvas.between(0.35, 0.55);
  canvas.layer(ground, 0.08, 3, {88, 135, 85}, {52, 92, 44}, 10);
  canvas.scatter(14, 45, ground + 0.08, 1.05,
                 [&](double x, double y, double size) { fir(canvas, x, y, 0.42 * size); });
}

void sunset(Canvas& canvas) {
  const double horizon = canvas.between(0.5, 0.72);
  canvas.layer(0, 0, 0, {105, 60, 125}, {345, 195, 45}, 4);
  const double x = canvas.between(0.15, 0.85);
  const double radius = canvas.between(0.07, 0.14);
  canvas.oval(x, horizon - canvas.between(0.03, 0.2), radius, radius, {255, 226, 140});
  if (canvas.chance(0.5)) {
    canvas.layer(horizon, 0, 0, {190, 100, 75}, {50, 38, 80}, 16);
  } else {
    canvas.layer(horizon, 0.07, 3, {120, 62, 85}, {70, 40, 70}, 0);
  }
  canvas.layer(horizon + 0.22, 0.08, 2, {45, 28, 52}, {26, 20, 36}, 0);
}

void mountains(Canvas& canvas) {
  day_sky(canvas);
  const double foot = canvas.between(0.68, 0.85);
  canvas.scatter(4, 8, foot, foot + 0.05, [&](double x, double y, double) {
    const double tall = canvas.between(0.4, 0.72);
    const double snow = canvas.between(0.2, 0.4);
    canvas.peak(x, y, 0.9 * tall, tall, canvas.varied({108, 116, 136}));
    canvas.peak(x, y - (1 - snow) * tall, 0.9 * snow * tall, snow * tall, {240, 244, 250});
  });
  canvas.layer(foot - 0.04, 0.04, 3, {96, 130, 92}, {70, 110, 62}, 8);
  canvas.scatter(0, 6, foot + 0.05, 1,
                 [&](double x, double y, double size) { fir(canvas, x, y, 0.22 * size); });
}

void desert(Canvas& canvas) {
  day_sky(canvas);
  const double horizon = canvas.between(0.3, 0.55);
  for (int dune = 0; dune < 3; ++dune) {
    canvas.layer(horizon + 0.15 * dune, 0.07, 2.5, {230, 178, 112}, {186, 122, 68}, 5);
  }
  canvas.scatter(0, 4, horizon + 0.2, 0.98, [&](double x, double y, double size) {
    const Paint green = canvas.varied({72, 118, 70});
    canvas.oval(x, y - 0.12 * size, 0.02 * size, 0.13 * size, green);
    canvas.box(x, y - 0.09 * size, 0.05 * size, 0.02 * size, green);
    for (double side : {-1, 1}) {
      canvas.oval(x + side * 0.034 * size, y - 0.14 * size, 0.014 * size, 0.05 * size, green);
    }
  });
}

void city(Canvas& canvas) {
  canvas.layer(0, 0, 0, {22, 28, 72}, mixed({70, 80, 140}, {220, 120, 110}, canvas.between(0, 1)),
               0);
  canvas.scatter(1, 1, 0.1, 0.25, [&](double x, double y, double) {
    canvas.oval(x, y, 0.05, 0.05, {240, 238, 215});
  });
  const double lit = canvas.between(0.25, 0.6);
  canvas.scatter(12, 24, 0.95, 1.02, [&](double x, double y, double) {
    const int floors = canvas.between(4, 13);
    canvas.box(x, y, 0.085, 0.055 * floors + 0.02, canvas.varied({40, 42, 62}));
    for (int window = 0; window < 3 * floors; ++window) {
      const int floor = window / 3;
      if (!canvas.chance(lit)) continue;
      canvas.box(x + 0.033 * (window % 3 - 1), y - 0.055 * floor - 0.015, 0.01, 0.022,
                 {250, 215, 120});
    }
  });
}

void meadow(Canvas& canvas) {
  day_sky(canvas);
  const double horizon = canvas.between(0.28, 0.5);
  canvas.layer(horizon, 0.07, 2, {120, 168, 100}, {90, 145, 70}, 4);
  canvas.layer(horizon + 0.12, 0.04, 2, {138, 184, 76}, {72, 132, 48}, 12);
  const Paint commonest = bright_paint(canvas);
  canvas.scatter(40, 160, horizon + 0.2, 1, [&](double x, double y, double size) {
    const double radius = 0.02 * size * size;
    canvas.oval(x, y, radius, radius, canvas.chance(0.7) ? commonest : bright_paint(canvas));
    canvas.oval(x, y, radius / 3, radius / 3, {120, 85, 30});
  });
}

void regatta(Canvas& canvas) {
  day_sky(canvas);
  const double horizon = canvas.between(0.35, 0.6);
  if (canvas.chance(0.5)) canvas.layer(horizon - 0.03, 0.08, 3, {98, 132, 118}, {70, 110, 80}, 4);
  canvas.layer(horizon, 0, 0, {58, 125, 180}, {22, 72, 128}, 16);
  canvas.scatter(2, 7, horizon + 0.06, 0.95, [&](double x, double y, double size) {
    canvas.oval(x, y, 0.11 * size, 0.02 * size, {82, 54, 42});
    canvas.peak(x - 0.015 * size, y - 0.03 * size, 0.07 * size, 0.3 * size, {246, 244, 238});
    canvas.peak(x + 0.04 * size, y - 0.03 * size, 0.04 * size, 0.19 * size, bright_paint(canvas));
  });
}

struct Subject {
  const char* name;
  void (*paint)(Canvas&);
};
constexpr std::array<Subject, 8> subjects = {{{"beach", beach},
                                              {"forest", forest},
                                              {"sunset", sunset},
                                              {"mountains", mountains},
                                              {"desert", desert},
                                              {"city", city},
                                              {"meadow", meadow},
                                              {"regatta", regatta}}};

}  // namespace
}  // namespace synthetic

std::string scene_class_name(int label) {
  const size_t series = label / synthetic::subjects.size();
  const char* subject = synthetic::subjects[label % synthetic::subjects.size()].name;
  return series == 0 ? subject : std::format("{}-{}", subject, series + 1);
}

Image synthetic_scene(int label, int index, uint64_t seed) {
  synthetic::Canvas canvas(RandomStream(seed, "scene", label, index));
  synthetic::subjects[label % synthetic::subjects.size()].paint(canvas);
  // Past the first series, subjects return in a light of their own.
  synthetic::Paint cast = synthetic::Paint::all(1);
  if (size_t(label) >= synthetic::subjects.size()) {
    RandomStream light(0, "scene class", label);
    for (int c = 0; c < 3; ++c) cast[c] = light.uniform(0.6, 1.3);
  }
  return canvas.photograph(cast);
}

}  // namespace chromatex
