#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace chromatex {

/// Ends this process when the ranks can no longer reach each other. MPI itself would wait for ever.
/// It needs MPI_THREAD_MULTIPLE. All ranks make one together, and destroy it together.
class Heartbeat {
 public:
  /// After `patience` seconds of silence, the process prints `last_words` and exits with 1.
  Heartbeat(size_t patience, std::string last_words);

 private:
  std::atomic<size_t> silent_seconds_ = 0;
  std::jthread watcher_;  // It makes no MPI calls, since those may block.
  std::jthread beater_;
};

}  // namespace chromatex
