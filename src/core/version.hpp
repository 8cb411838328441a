#pragma once

namespace chromatex {

/// The build reads this line.
constexpr const char* version = "0.2.0";

}  // namespace chromatex
