#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "core/error.hpp"

namespace chromatex {

struct Message {
  enum class Kind { task, cancel, close, result, finished };
  Kind kind = Kind::task;
  size_t task = 0;
  Status status = Status::done;  // of a finished task, whose `bytes` hold any error message
  std::string bytes;
  int sender = 0;

  static auto fields(auto& self) {
    return std::tie(self.kind, self.task, self.status, self.bytes, self.sender);
  }
};

/// Messages between ranks, in order for each pair. Nothing here blocks, because a waiting MPI call
/// spins, and would take a core from the tasks.
class Mailbox {
 public:
  Mailbox();
  /// Waits for what was sent to leave.
  ~Mailbox();

  void send(int rank, const Message& message);
  std::optional<Message> receive();
  /// Whether a message is part of the way in or out.
  bool busy() const;
  /// Whether so much is waiting for its receivers that the sender should pause.
  bool full() const;

  /// A queue of messages takes no more once it holds this much.
  static constexpr size_t queue_bytes = size_t{4} << 20;
  /// What a message takes beside its bytes, in MPI's queues too.
  static constexpr size_t overhead_bytes = size_t{32} << 10;

 private:
  struct Transfer;
  struct Transfers;
  std::unique_ptr<Transfers> transfers_;
};

}  // namespace chromatex
