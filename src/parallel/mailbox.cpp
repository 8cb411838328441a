#include "parallel/mailbox.hpp"

#include <mpi.h>

#include <climits>
#include <deque>

#include "parallel/communicator.hpp"

namespace chromatex {

struct Mailbox::Transfer {
  std::string bytes;
  MPI_Request request = MPI_REQUEST_NULL;

  bool done() {
    int flag = 0;
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return flag != 0;
  }
};

struct Mailbox::Transfers {
  std::deque<Transfer> outgoing;
  std::deque<Transfer> incoming;

  static bool is_full(const std::deque<Transfer>& queue) {
    size_t bytes = 0;
    for (const Transfer& transfer : queue) bytes += transfer.bytes.size() + overhead_bytes;
    return bytes >= queue_bytes;
  }
};

Mailbox::Mailbox() : transfers_(std::make_unique<Transfers>()) {}

Mailbox::~Mailbox() {
  for (Transfer& transfer : transfers_->outgoing) MPI_Wait(&transfer.request, MPI_STATUS_IGNORE);
}

void Mailbox::send(int rank, const Message& message) {
  Transfer& transfer = transfers_->outgoing.emplace_back(Transfer{pack(message)});
  if (transfer.bytes.size() > INT_MAX) fail("one result of more than 2 GiB");
  count_message(transfer.bytes.size());
  // A synchronous send ends only when it is received, so a slow receiver holds its senders back.
  MPI_Issend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, 0,
             MPI_COMM_WORLD, &transfer.request);
}

std::optional<Message> Mailbox::receive() {
  auto& [outgoing, incoming] = *transfers_;
  while (!outgoing.empty() && outgoing.front().done()) outgoing.pop_front();
  // A probe that finds nothing still drives progress, so the next may find something.
  for (int misses = 0; misses < 2 && !Transfers::is_full(incoming);) {
    int found = 0;
    MPI_Message found_message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &found_message, &status);
    if (found == 0) {
      ++misses;
      continue;
    }
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = incoming.emplace_back(Transfer{std::string(size, '\0')});
    MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &found_message, &transfer.request);
  }
  if (incoming.empty() || !incoming.front().done()) return std::nullopt;
  count_message(incoming.front().bytes.size());
  auto message = unpack<Message>(incoming.front().bytes);
  incoming.pop_front();
  return message;
}

bool Mailbox::full() const { return Transfers::is_full(transfers_->outgoing); }

bool Mailbox::busy() const {
  return !transfers_->outgoing.empty() || !transfers_->incoming.empty();
}

}  // namespace chromatex
