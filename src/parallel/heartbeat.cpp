#include "parallel/heartbeat.hpp"

#include <mpi.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "core/error.hpp"

namespace chromatex {
namespace {

/// Sleeps for a second, or until a stop is requested. Returns false in that case.
bool pass_a_second(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

Heartbeat::Heartbeat(size_t patience, std::string last_words) {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  // Seconds are counted and not read from a clock, so that a suspended job is not taken for dead.
  watcher_ =
      std::jthread([this, patience, words = std::move(last_words)](const std::stop_token& stop) {
        while (pass_a_second(stop)) {
          if (++silent_seconds_ <= patience) continue;
          std::fputs(words.c_str(), stderr);
          std::_Exit(static_cast<int>(Status::failed));
        }
      });
  // Each beat is a vote on whether all ranks have finished.
  beater_ = std::jthread([this, own](const std::stop_token& stop) mutable {
    for (int finished = 0; finished == 0; silent_seconds_ = 0) {
      finished = pass_a_second(stop) ? 0 : 1;
      MPI_Request beat = MPI_REQUEST_NULL;
      MPI_Iallreduce(MPI_IN_PLACE, &finished, 1, MPI_INT, MPI_MIN, own, &beat);
      for (int done = 0; done == 0; MPI_Test(&beat, &done, MPI_STATUS_IGNORE)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
    }
    MPI_Comm_free(&own);
  });
}

}  // namespace chromatex
