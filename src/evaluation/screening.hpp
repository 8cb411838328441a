#pragma once

#include "evaluation/cross_validator.hpp"
#include "evaluation/steps.hpp"

namespace chromatex {

/// The choices that hold for all searches on one split.
struct Screening {
  /// The altered copies that models train on too.
  Alteration::Kind copies = Alteration::Kind::none;
  /// The features of the model without a search: all, except for families of weight 0.
  Indices features;
  std::vector<double> family_weights;
};

/// Validates the estimator's family weights, with and without altered copies. That takes many
/// fits, so it uses a bounded sample of the training rows. Collective.
Screening screen(const StepRunner& runner, const CrossValidator& study, const Split& split);

}  // namespace chromatex
