#include "parallel/runtime.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <mpi.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <format>
#include <ranges>
#include <vector>

#include "core/files.hpp"
#include "parallel/communicator.hpp"
#include "parallel/resources.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

StopSignal* signalled = nullptr;

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// Whether a user typed the command into a shell from `srun --pty`. That shell has the variables of
/// a launch, and passes its own on to any launcher that it starts.
bool typed_in_slurm_shell() {
  if (!is_set("SLURM_PTY_PORT") || is_set("OMPI_COMM_WORLD_SIZE") || is_set("MPI_LOCALNRANKS"))
    return false;
  const size_t task = positive_variable("SLURM_TASK_PID", 0);
  std::error_code unknown;
  const fs::path input = fs::read_symlink(std::format("/proc/{}/fd/0", task), unknown);
  return task != size_t(getpid()) && (unknown || input.parent_path() == "/dev/pts");
}

// Open MPI and `srun --mpi=pmix` set the first variable; MPICH and Intel MPI set the second.
bool has_launcher() {
  return (is_set("PMIX_RANK") || is_set("PMI_RANK")) && !typed_in_slurm_shell();
}

/// For each CPU, 1 if the process may run on it.
std::vector<int> cpus_of(pid_t process) {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(process, sizeof set, &set);
  std::vector<int> cpus(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) cpus[cpu] = CPU_ISSET(cpu, &set) ? 1 : 0;
  return cpus;
}

/// The ranks that share this host.
struct Host {
  int rank = 0;
  int ranks = 1;
  std::vector<int> users = cpus_of(0);  // for each CPU, the ranks that may run on it
  size_t most_cores = std::min(allowed_cores(), positive_variable("SLURM_CPUS_ON_NODE", SIZE_MAX));

  void meet_other_ranks() {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);
  }

  /// Each CPU that this rank may run on, divided among the ranks that may too.
  size_t allotted_cores() const {
    double share = 1e-6;
    for (const auto [mine, count] : std::views::zip(cpus_of(0), users))
      share += mine == 0 ? 0 : 1.0 / count;
    return std::max<size_t>(1, std::min({static_cast<size_t>(share), most_cores / ranks,
                                         positive_variable("SLURM_CPUS_PER_TASK", SIZE_MAX)}));
  }

  std::string binding_note() const {
    const size_t used = users.size() - std::ranges::count(users, 0);
    const size_t offered = std::min<size_t>(most_cores, std::ranges::count(cpus_of(getppid()), 1));
    if (!is_set("OMPI_COMM_WORLD_SIZE") || used >= offered) return "";
    return std::format(
        "mpirun has bound the ranks to {} of this host's {} cores; add --bind-to none to use them "
        "all.",
        used, offered);
  }
};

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
  Host host;
  int provided = 0;
  if (launched_) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    host.meet_other_ranks();
  }
  const Communicator world = Communicator::world();
  set_thread_count(static_cast<int>(positive_variable("OMP_NUM_THREADS", host.allotted_cores())));
  memory_ = world.minimum(allowed_memory(host.ranks));
  if (!is_set("OMP_NUM_THREADS")) binding_note_ = host.binding_note();
  if (world.any(provided < MPI_THREAD_MULTIPLE) || host.ranks == world.size()) return;
  const size_t patience = positive_variable("CHROMATEX_LINK_TIMEOUT", 60);
  const std::string message = std::format(
      "chromatex: host {} has had no answer from another host for {} s. Finished work is saved; "
      "run the same command again to resume\n",
      host_name(), patience);
  // One rank on each host speaks, and goes first.
  heartbeat_.emplace(host.rank == 0 ? patience : patience + 2, host.rank == 0 ? message : "");
}

Runtime::~Runtime() {
  heartbeat_.reset();
  if (launched_) MPI_Finalize();
}

void Runtime::check_launcher() const {
  if (Communicator::world().size() > 1 || typed_in_slurm_shell()) return;
  // Each launcher's own variables come before Slurm's, because mpirun may run inside a step.
  for (const auto& [count, number] : {std::pair("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
                                      {"PMI_SIZE", "PMI_RANK"},
                                      {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}}) {
    const size_t tasks = positive_variable(count, 0);
    if (tasks == 0) continue;
    if (tasks == 1) return;
    if (positive_variable(number, 0) > 0) {
      // A launcher ends all tasks when one fails, so the first needs time to speak.
      std::this_thread::sleep_for(std::chrono::seconds(2));
      abort(Status::bad_input);
    }
    if (std::string_view(count).starts_with("SLURM"))
      refuse("srun started several tasks without MPI; add --mpi=pmix");
    std::string library(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    MPI_Get_library_version(library.data(), &length);
    refuse(
        "another MPI's launcher started {} separate tasks. chromatex was built with {}: use its "
        "mpirun, or srun --mpi=pmix",
        tasks, library.substr(0, std::min<size_t>(length, library.find_first_of(",\n"))));
  }
}

void unbind_openmp_threads(char** environment) {
  static char unbound[] = "OMP_PROC_BIND=false";
  for (char** variable = environment; *variable != nullptr; ++variable) {
    for (const char* name :
         {"OMP_PROC_BIND=", "OMP_PLACES=", "GOMP_CPU_AFFINITY=", "KMP_AFFINITY="}) {
      if (std::string_view(*variable).starts_with(name)) *variable = unbound;
    }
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
  if (Communicator::world().size() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

}  // namespace chromatex
