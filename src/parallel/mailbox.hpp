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

 private:
  struct Transfer;
  struct Transfers;
  std::unique_ptr<Transfers> transfers_;
};

}  // namespace chromatex
