#include "parallel/communicator.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <new>
#include <numeric>
#include <system_error>
#include <thread>

#include "core/stopwatch.hpp"

namespace chromatex {
namespace {

// MPI counts in an int, so anything larger travels in pieces.
constexpr size_t largest_piece = size_t{1} << 30;

/// Makes an MPI call that moves this many bytes.
void communicate(size_t bytes, const std::function<void()>& call) {
  count_message(bytes);
  run_waiting(call);
}

/// MPI_Wait() spins, which slows any busy thread on the same core. Here a long wait sleeps, for so
/// short a time that the wait grows by little.
void wait_patiently(MPI_Request& request) {
  const Stopwatch waited;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (waited.seconds() < 2e-3) continue;
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::min(waited.seconds() / 64, 2e-3)));
  }
}

/// Calls move(offset, count) for each piece of `size` bytes.
void in_pieces(size_t size, const std::function<void(size_t, int)>& move) {
  for (size_t offset = 0; offset < size; offset += largest_piece) {
    const size_t count = std::min(size - offset, largest_piece);
    communicate(count, [&] { move(offset, static_cast<int>(count)); });
  }
}

/// Point-to-point messages that travel at the same time.
class Transfers {
 public:
  void send(int rank, std::span<const std::byte> bytes) {
    in_pieces(bytes.size(), [&](size_t offset, int count) {
      MPI_Isend(&bytes[offset], count, MPI_BYTE, rank, tag, MPI_COMM_WORLD,
                &requests_.emplace_back());
    });
  }

  void receive(int rank, void* bytes, size_t size) {
    in_pieces(size, [&](size_t offset, int count) {
      MPI_Irecv(static_cast<char*>(bytes) + offset, count, MPI_BYTE, rank, tag, MPI_COMM_WORLD,
                &requests_.emplace_back());
    });
  }

  void wait() {
    run_waiting([&] { MPI_Waitall(int(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE); });
  }

 private:
  static constexpr int tag = 1;  // The mailbox uses 0.
  std::vector<MPI_Request> requests_;
};

}  // namespace

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::failed, "out of memory; ask for more, or use fewer ranks on each node"};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again)
      return {Status::failed, error.what()};
    return {Status::failed,
            "out of memory, or of processes, for another thread; use fewer --threads"};
  } catch (const std::exception& error) {
    return {Status::failed, error.what()};
  }
}

Communicator Communicator::world() {
  int started = 0;
  MPI_Initialized(&started);
  Communicator comm = solo();
  if (started != 0) {
    MPI_Comm_rank(MPI_COMM_WORLD, &comm.rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &comm.size_);
  }
  return comm;
}

void Communicator::agree(const std::function<void()>& local) const {
  Status status = Status::done;
  std::string message;
  try {
    local();
  } catch (const std::exception&) {
    const Error error = current_error();
    status = error.status();
    message = error.what();
  }
  int ballot = status == Status::done ? INT_MAX : rank_ + (status == Status::stopped ? size_ : 0);
  ballot = static_cast<int>(minimum(ballot));
  if (ballot == INT_MAX) return;
  broadcast_bytes(&status, sizeof status, ballot % size_);
  broadcast(message, ballot % size_);
  throw AgreedError(status, message);
}

void Communicator::saving_on_failure(const std::function<void()>& save,
                                     const std::function<void()>& work) const {
  try {
    work();
  } catch (const AgreedError& error) {
    try {
      on_root(save);
    } catch (const AgreedError&) {
      if (error.status() == Status::stopped) throw;
    }
    throw;
  }
}

uint64_t Communicator::minimum(uint64_t value) const {
  if (size_ == 1) return value;
  communicate(sizeof value, [&] {
    MPI_Request vote = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_MIN, MPI_COMM_WORLD, &vote);
    wait_patiently(vote);
  });
  return value;
}

void Communicator::all_reduce_sum(std::span<int64_t> values) const {
  if (size_ == 1) return;
  // MPI copies what it reduces, so short runs keep its memory small.
  constexpr size_t run = size_t{1} << 20;
  for (size_t first = 0; first < values.size(); first += run) {
    const auto count = static_cast<int>(std::min(run, values.size() - first));
    communicate(count * sizeof(int64_t), [&] {
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    });
  }
}

void Communicator::broadcast_bytes(void* bytes, size_t size, int root) const {
  if (size_ == 1) return;
  in_pieces(size, [&](size_t offset, int count) {
    MPI_Bcast(static_cast<char*>(bytes) + offset, count, MPI_BYTE, root, MPI_COMM_WORLD);
  });
}

void Communicator::gather_bytes(std::span<const std::byte> bytes, bool everywhere,
                                const std::function<void*(size_t)>& allocate) const {
  const uint64_t mine = bytes.size();
  std::vector<uint64_t> sizes(size_);
  communicate(sizeof mine, [&] {
    MPI_Allgather(&mine, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  });
  const size_t total = std::reduce(sizes.begin(), sizes.end());
  auto* all = static_cast<char*>(allocate(everywhere || is_root() ? total : 0));
  if (everywhere && total <= largest_piece) {
    const std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> offsets(size_);
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    return communicate(total, [&] {
      MPI_Allgatherv(bytes.data(), counts[rank_], MPI_BYTE, all, counts.data(), offsets.data(),
                     MPI_BYTE, MPI_COMM_WORLD);
    });
  }
  Transfers transfers;
  for (size_t rank = 0, offset = 0; rank < sizes.size() && is_root(); offset += sizes[rank++]) {
    transfers.receive(static_cast<int>(rank), all + offset, sizes[rank]);
  }
  transfers.send(0, bytes);
  transfers.wait();
  if (everywhere) broadcast_bytes(all, total);
}

void Communicator::all_to_all_bytes(std::span<const std::span<const std::byte>> outgoing,
                                    const std::function<void*(int, size_t)>& allocate) const {
  if (size_ == 1) {
    std::ranges::copy(outgoing[0], static_cast<std::byte*>(allocate(0, outgoing[0].size())));
    return;
  }
  std::vector<uint64_t> sizes;
  for (const auto& bytes : outgoing) sizes.push_back(bytes.size());
  communicate(size_ * sizeof(uint64_t), [&] {
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  });
  Transfers transfers;
  for (int rank = 0; rank < size_; ++rank)
    transfers.receive(rank, allocate(rank, sizes[rank]), sizes[rank]);
  for (int rank = 0; rank < size_; ++rank) transfers.send(rank, outgoing[rank]);
  transfers.wait();
}

}  // namespace chromatex
