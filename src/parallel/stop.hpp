#pragma once

namespace chromatex {

/// From now on USR1, TERM and INT ask for a clean stop.
void stop_on_signals();

/// After stop_on_signals(), asks for one this long from now.
void stop_after(double seconds);

/// Asks this rank to stop for as long as it lives, so that tasks end when another has failed.
class StopRequest {
 public:
  StopRequest();
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();
};

/// Whether this rank has been asked to stop. Ranks hear at different moments, so they must vote.
bool stop_requested();

/// Throws an Error with Status::stopped if so. Call it only inside Communicator::agree() or a task
/// of distribute(), which carry it to the other ranks.
void throw_if_stopped();

}  // namespace chromatex
