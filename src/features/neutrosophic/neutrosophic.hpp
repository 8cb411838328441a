#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/extractor.hpp"
#include "features/neutrosophic/transform.hpp"

namespace chromatex {

/// ns/dcd/..., ns/statistics/... and ns/histogram/... for each segment, then ns/wavelet/... for the
/// whole image. docs/methods/neutrosophic.md defines them.
std::vector<std::string> neutrosophic_names(int segments);

/// `names` is any part of neutrosophic_names(options.segments), in any order.
std::unique_ptr<Extractor> make_neutrosophic_extractor(std::span<const std::string> names,
                                                       const NeutrosophicOptions& options);

}  // namespace chromatex
