#include <algorithm>
#include <format>
#include <fstream>

#include "app/command.hpp"
#include "core/simd.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "image/opencv_threads.hpp"
#include "parallel/runtime.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

const Command* find_command(const std::string& name) {
  const auto found = std::ranges::find(commands(), name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

void answer_without_command(const std::vector<std::string>& words) {
  if (words.empty()) refuse("a command is needed.\n\n{}", trimmed(general_help()));
  if (words[0] == "--version") {
    return print_result(
        std::format("chromatex {} (vector code: {})\n", version, joined(simd_targets(), ", ")));
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    const Command* command = words.size() > 1 ? find_command(words[1]) : nullptr;
    return print_result(command != nullptr ? help_for(*command) : general_help());
  }
  std::vector<std::string> names;
  for (const Command& command : commands()) names.push_back(command.name);
  const std::string hint = suggestion(words[0], names);
  refuse("unknown command '{}'{}", words[0], hint.empty() ? "; see chromatex --help" : hint);
}

void run_command(const Runtime& runtime, StopSignal& stop, const Command& command,
                 const std::vector<std::string>& arguments) {
  const Communicator comm = Communicator::world();
  Invocation invocation;
  const Options& options = invocation.options;
  comm.agree([&] {
    invocation = parse(command, arguments);
    if (options.threads > 0) set_thread_count(options.threads);
    if (!options.simd.empty()) use_simd_target(options.simd);
    run_opencv_serially();
    limit_time(stop, options.time_limit);
  });
  if (invocation.help) return comm.on_root([&] { print_result(help_for(command)); });
  Progress progress(comm.is_root(), options.quiet);
  if (options.threads == 0 && !runtime.binding_note().empty())
    progress.note(runtime.binding_note());
  const size_t memory = options.memory > 0 ? options.memory : runtime.memory();
  command.run({comm, progress, memory, thread_count(), &stop}, invocation);
}

Status run(const std::vector<std::string>& words) {
  const Command* command = words.empty() ? nullptr : find_command(words[0]);
  static StopSignal stop;
  if (command != nullptr && command->resumes) stop_on_signals(stop);
  const Runtime runtime;
  const Communicator comm = Communicator::world();
  const auto tell = [](const Error& error) {
    std::fflush(stdout);
    std::fputs(std::format("chromatex: {}\n", error.what()).c_str(), stderr);
    return error.status();
  };
  try {
    comm.agree([&] { runtime.check_launcher(); });
    if (command != nullptr) {
      run_command(runtime, stop, *command, {words.begin() + 1, words.end()});
    } else {
      comm.on_root([&] { answer_without_command(words); });
    }
    comm.on_root(flush_results);
    return Status::done;
  } catch (const AgreedError& error) {
    if (!comm.is_root()) return error.status();
    // A launcher that ends the other ranks reports their signal, and hides this status.
    if (const char* path = std::getenv("CHROMATEX_STATUS_FILE")) {
      std::ofstream(path) << static_cast<int>(error.status()) << '\n';
    }
    return tell(error);
  } catch (const std::exception&) {
    Runtime::abort(tell(current_error()));
  }
}

void prepare_environment(int argc, char** argv, char** environment) {
  unbind_openmp_threads(environment);
  restart_without_blas_threads(argc, argv, environment);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* before_libraries = prepare_environment;

}  // namespace
}  // namespace chromatex

int main(int argc, char** argv) {
  return static_cast<int>(chromatex::run({argv + 1, argv + argc}));
}
