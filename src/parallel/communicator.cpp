#include "parallel/communicator.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <new>
#include <numeric>

namespace chromatex {
namespace {

int least_of_all(int value) {
  enter_message(sizeof value);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return value;
}

}  // namespace

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::failed, "out of memory; ask for more, or use fewer ranks on each node"};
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
  if (size_ > 1) ballot = least_of_all(ballot);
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

bool Communicator::any(bool flag) const {
  return size_ == 1 ? flag : least_of_all(flag ? 0 : 1) == 0;
}

void Communicator::broadcast_bytes(void* bytes, size_t size, int root) const {
  if (size_ == 1) return;
  for (size_t sent = 0; sent < size; sent += INT_MAX) {
    const size_t count = std::min<size_t>(size - sent, INT_MAX);
    enter_message(count);
    MPI_Bcast(static_cast<char*>(bytes) + sent, static_cast<int>(count), MPI_BYTE, root,
              MPI_COMM_WORLD);
  }
}

void Communicator::gather_bytes(const void* bytes, size_t size,
                                const std::function<void*(size_t)>& allocate) const {
  if (size_ == 1) {
    if (size > 0) std::memcpy(allocate(size), bytes, size);
    return;
  }
  const uint64_t mine = size;
  std::vector<uint64_t> sizes(is_root() ? size_ : 0);
  enter_message(sizeof mine);
  MPI_Gather(&mine, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  const size_t total = std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  if (std::max(total, size) > INT_MAX) fail("one gather of more than 2 GiB");
  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  enter_message(std::max(total, size));
  MPI_Gatherv(bytes, static_cast<int>(size), MPI_BYTE, allocate(total), counts.data(),
              offsets.data(), MPI_BYTE, 0, MPI_COMM_WORLD);
}

}  // namespace chromatex
