#include "parallel/runtime.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "parallel/threads.hpp"

namespace chromatex {
namespace {

// Open MPI and `srun --mpi=pmix` set the first; MPICH and Intel MPI the second.
bool has_launcher() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

int positive_variable(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  const int value = text != nullptr ? std::atoi(text) : 0;
  return value > 0 ? value : otherwise;
}

/// A container's CPU quota, in whole cores.
int quota_or(int otherwise) {
  long quota = 0;
  long period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return quota > 0 && period > 0 ? static_cast<int>((quota + period - 1) / period) : otherwise;
}

/// Each CPU that this rank may run on, divided among the ranks of its node that may too.
int allotted_cores(bool launched) {
  cpu_set_t mine;
  CPU_ZERO(&mine);
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<int> users(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] = CPU_ISSET(cpu, &mine) ? 1 : 0;
  int neighbours = 1;
  if (launched) {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);
  }
  double share = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mine)) share += 1.0 / users[cpu];
  }
  int cores = static_cast<int>(share + 1e-6);
  cores = std::min(cores, quota_or(cores * neighbours) / neighbours);
  cores = std::min(cores, positive_variable("SLURM_CPUS_PER_TASK", cores));
  return std::max(cores, 1);
}

}  // namespace

Runtime::Runtime() : launched_(has_launcher()) {
  int provided = 0;
  if (launched_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  set_thread_count(positive_variable("OMP_NUM_THREADS", allotted_cores(launched_)));
}

Runtime::~Runtime() {
  if (launched_) MPI_Finalize();
}

void Runtime::check_launcher() const {
  const bool interactive = std::getenv("SLURM_PTY_PORT") != nullptr;
  if (!launched_ && !interactive && positive_variable("SLURM_STEP_NUM_TASKS", 1) > 1) {
    refuse("srun started several tasks without MPI; add --mpi=pmix");
  }
}

void Runtime::abort(Status status) {
  if (has_launcher()) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

}  // namespace chromatex
