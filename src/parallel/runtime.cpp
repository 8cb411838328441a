#include "parallel/runtime.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <mpi.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "parallel/communicator.hpp"
#include "parallel/resources.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

// Open MPI and `srun --mpi=pmix` set the first; MPICH and Intel MPI the second.
bool has_launcher() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

StopSignal* signalled = nullptr;

/// Each CPU that this rank may run on, divided among the ranks of its node that may too.
int allotted_cores(bool launched, int& neighbours) {
  cpu_set_t mine;
  CPU_ZERO(&mine);
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<int> users(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] = CPU_ISSET(cpu, &mine) ? 1 : 0;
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
  const size_t cores = std::min({static_cast<size_t>(share + 1e-6), allowed_cores() / neighbours,
                                 positive_variable("SLURM_CPUS_PER_TASK", CPU_SETSIZE)});
  return std::max(static_cast<int>(cores), 1);
}

}  // namespace

Runtime::Runtime() : launched_(has_launcher()) {
  // If a standard stream were closed, the next file to be opened would get its text.
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  // Each thread's own heap would take 64 MB of a limited address space.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);
  }
  int provided = 0;
  if (launched_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  int neighbours = 1;
  const int cores = allotted_cores(launched_, neighbours);
  set_thread_count(static_cast<int>(positive_variable("OMP_NUM_THREADS", cores)));
  memory_ = Communicator::world().minimum(allowed_memory(neighbours));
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

void stop_on_signals(StopSignal& signal) {
  signalled = &signal;
  struct sigaction action{};
  action.sa_handler = [](int) { signalled->request(); };
  action.sa_flags = SA_RESTART;
  for (int number : {SIGUSR1, SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

void Runtime::abort(Status status) {
  if (has_launcher()) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

}  // namespace chromatex
