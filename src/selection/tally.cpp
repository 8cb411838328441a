#include "selection/tally.hpp"

#include <algorithm>

namespace chromatex {
namespace {

/// The least score that is among the `count` best, or ties with one of them. It is above `barred`.
double cut_off(const std::vector<double>& scores, size_t count) {
  constexpr double lowest = std::numeric_limits<double>::lowest();
  if (scores.size() <= count) return lowest;
  std::vector<double> best(count);
  std::ranges::partial_sort_copy(scores, best, std::greater());
  return std::max(best.back() - tie, lowest);
}

}  // namespace

SearchTally::SearchTally(const std::vector<double>& scores, size_t wanted,
                         const std::function<Outcome(size_t)>& outcome)
    : wanted_(wanted), evaluations_(std::ssize(scores) - std::ranges::count(scores, barred)) {
  const double least = cut_off(scores, wanted);
  for (size_t at = 0; at < scores.size(); ++at) {
    if (scores[at] >= least) outcomes_.push_back(outcome(at));
  }
}

void SearchTally::reduce(const Communicator& comm) {
  unpack(comm.gather(packed()));
  outcomes_ = best(wanted_);
  std::vector<double> announcement = packed();
  comm.broadcast(announcement);
  unpack(announcement);
}

std::vector<Outcome> SearchTally::best(size_t count) const {
  std::vector<double> scores(outcomes_.size());
  std::ranges::transform(outcomes_, scores.begin(), &Outcome::score);
  const double least = cut_off(scores, count);
  std::vector<Outcome> kept = outcomes_;
  std::erase_if(kept, [&](const Outcome& outcome) { return outcome.score < least; });
  std::ranges::sort(kept, {}, &Outcome::candidate);
  return kept;
}

Indices SearchTally::leaders(size_t count) const {
  std::vector<Outcome> ranked = outcomes_;
  std::ranges::stable_sort(ranked, std::greater(), &Outcome::score);
  Indices candidates(std::min(count, ranked.size()));
  for (size_t at = 0; at < candidates.size(); ++at) candidates[at] = ranked[at].candidate;
  return candidates;
}

std::vector<double> SearchTally::packed() const {
  std::vector<double> words{static_cast<double>(evaluations_),
                            static_cast<double>(outcomes_.size())};
  for (const auto& [candidate, score, filled] : outcomes_) {
    words.insert(words.end(),
                 {static_cast<double>(candidate), score, static_cast<double>(filled.size())});
    words.insert(words.end(), filled.begin(), filled.end());
  }
  return words;
}

void SearchTally::unpack(const std::vector<double>& words) {
  evaluations_ = 0;
  outcomes_.clear();
  for (auto word = words.begin(); word != words.end();) {
    evaluations_ += static_cast<int64_t>(*word++);
    for (auto left = static_cast<size_t>(*word++); left > 0; --left) {
      const auto end = word + 3 + static_cast<ptrdiff_t>(word[2]);
      outcomes_.push_back({static_cast<int>(word[0]), word[1], {word + 3, end}});
      word = end;
    }
  }
}

}  // namespace chromatex
