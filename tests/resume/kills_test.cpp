#include <csignal>
#include <map>
#include <print>
#include <thread>

#include "core/random.hpp"
#include "core/stopwatch.hpp"
#include "resume/interruption.hpp"

namespace chromatex {
namespace {

constexpr const char* compare_finished_rows = R"(
import h5py, sys
store, whole = (h5py.File(path) for path in sys.argv[1:])
done = store["done"][:] == 1
assert (store["features"][:][done] == whole["features"][:][done]).all()
print(done.sum())
)";

/// Kills one rank, all ranks or the launcher at random moments, and resumes on other rank counts.
/// CHROMATEX_KILLS sets the number of kills.
void kill_repeatedly(const std::string& name, const Words& job) {
  const char* asked = std::getenv("CHROMATEX_KILLS");
  const int wanted = asked != nullptr ? std::stoi(asked) : 4;
  const Scratch scratch;
  const auto command_in = [&](const char* folder) {
    return job + Words{"--out", scratch / folder, "--checkpoint-interval", "0.02"};
  };
  const Stopwatch watch;
  succeed(command_in("whole"));
  const double duration = watch.seconds();
  RandomStream random(1, name);
  std::map<std::string, int> stages;
  const fs::path out = scratch / "broken";
  for (int kills = 0; kills < wanted;) {
    for (int status = -1; status != 0;) {
      const int ranks = static_cast<int>(random.below(5));
      fs::remove_all(out / ".status");
      Process process(chromatex_command(command_in("broken"), ranks));
      if (kills < wanted &&
          eventually([&] { return fs::exists(out / ".status") || !process.running(); })) {
        std::this_thread::sleep_for(std::chrono::duration<double>(random.uniform(0, duration / 3)));
        std::vector<pid_t> victims = process.children();
        const size_t way = random.below(3);
        if (way == 0 && !victims.empty()) victims = {victims[random.below(victims.size())]};
        if (way == 1 || ranks == 0) victims = {process.id()};
        for (pid_t victim : victims) {
          if (process.running()) kill(victim, SIGKILL);
        }
      }
      const Ended ended = process.wait();
      status = ended.status;
      if (status == 0) break;
      ASSERT_THAT(ended.err,
                  testing::Not(testing::AnyOf(HasSubstr("damaged"), HasSubstr("chromatex: "))));
      ASSERT_LT(kills++, wanted) << ended.err;
      const std::string stage =
          fs::exists(out / ".status/job") ? read_file(out / ".status/job") : "starting\n";
      ++stages[stage.substr(0, stage.find_first_of(":\n"))];
      if (fs::exists(out / "features.h5")) {
        run_python(compare_finished_rows, {out / "features.h5", scratch / "whole/features.h5"});
      }
    }
    for (const char* file : {"result.json", name == "sweep" ? "sweep.csv" : "model.h5"}) {
      EXPECT_TRUE(read_file(out / file) == read_file(scratch / "whole" / file)) << file;
    }
    fs::remove_all(out);
  }
  for (const auto& [stage, count] : stages)
    std::print("{}: {} kills while {}\n", name, count, stage);
}

TEST_F(Interruption, KillsNeverHarmAClassification) { kill_repeatedly("classify", command); }

TEST_F(Interruption, KillsNeverHarmASweep) {
  kill_repeatedly("sweep",
                  Words{"sweep", data()} +
                      words("--features haralick --metric lda --vary spaces=rgb,lab,hsv --vary "
                            "levels=8,16 --search sffs --max-features 10 --folds 2"));
}

}  // namespace
}  // namespace chromatex
