#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "parallel/communicator.hpp"
#include "parallel/stop.hpp"

namespace chromatex {

/// Every rank computes `make()` for itself, under Communicator::agree().
template <class Make>
auto agreed(const Communicator& comm, const Make& make) {
  std::optional<decltype(make())> value;
  comm.agree([&] { value.emplace(make()); });
  return std::move(*value);  // NOLINT(bugprone-unchecked-optional-access): agree() would throw
}

/// The ranks divide the indices 0 .. count - 1, and each calls `work` on its own in ranges of at
/// most `block`. Every rank gets the vectors that `work` returned, joined in index order.
template <class Work>
auto map_blocks(const Communicator& comm, size_t count, size_t block, const Work& work) {
  decltype(work(Range())) results;
  comm.agree([&] {
    const Range share = comm.share(count);
    for (size_t first = share.begin; first < share.end; first += block) {
      throw_if_stopped();
      results.append_range(work(Range{first, std::min(share.end, first + block)}) |
                           std::views::as_rvalue);
    }
  });
  if (comm.size() == 1) return results;
  const std::string packed = comm.all_gather(pack(std::exchange(results, {})));
  for (std::string_view rest = packed; !rest.empty();) {
    decltype(results) part;
    packet::take(rest, part);
    results.append_range(part | std::views::as_rvalue);
  }
  return results;
}

}  // namespace chromatex
