#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "parallel/communicator.hpp"

namespace chromatex {

/// Sends a result, or a part of one, to rank 0. Any thread of a task may call it. It waits while
/// rank 0 is far behind.
using Emit = std::function<void(std::string bytes)>;

/// Independent tasks of any length. They start in index order, so put long ones first.
struct Tasks {
  size_t count = 0;
  /// The most tasks that a rank runs at once. They divide its threads between them.
  int workers = 1;
  /// Runs on some rank, off the main thread.
  std::function<void(size_t task, const Emit& emit)> run;
  /// Runs on rank 0's main thread, for each emitted result, in the order of arrival.
  std::function<void(size_t task, std::string_view bytes)> take;
  /// Runs there too, at least ten times a second, so that what was taken is saved in time.
  std::function<void()> idle = {};
};

/// Hands tasks to ranks as they fall idle, rank 0 included. After a failure or a request to stop,
/// running tasks are asked to stop, what they emitted is still taken, and all ranks throw one
/// AgreedError.
void distribute(const Communicator& comm, const Tasks& tasks);

}  // namespace chromatex
