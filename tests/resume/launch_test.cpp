// Launchers, the binding of cores, several hosts and the memory budget.
#include <sched.h>

#include "resume/interruption.hpp"

namespace chromatex {
namespace {

class Launch : public Interruption {
 protected:
  Ended on_three_hosts(const std::string& harm, const fs::path& once_there_is) const {
    const Words launcher = {chromatex_command({}, 1)[0]};
    return Process(Words{source_folder() / "tests/resume/hosts.sh", scratch.path(), harm,
                         once_there_is} +
                   launcher + chromatex_command(command))
        .wait();
  }

  static int usable_cores() {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
  }

  const Words extract = Words{"extract", data(), "--out", out} + words("--features lbp");
};

TEST_F(Launch, AJobOnSeveralHostsSurvivesALostHostAndACutLink) {
  if (Process({"sh", "-c", "unshare --net --pid --fork --mount-proc ip link add x type bridge"})
          .wait()
          .status != 0) {
    GTEST_SKIP() << "network namespaces need root and iproute2";
  }
  EXPECT_NE(on_three_hosts("kill", out / "features.h5").status, 0);
  const Ended cut = on_three_hosts("cut", out / "checkpoint.h5");
  EXPECT_NE(cut.status, 0);
  EXPECT_THAT(cut.err, HasSubstr("no answer from another host for 5 s"));
  const Ended last = on_three_hosts("none", "");
  ASSERT_EQ(last.status, 0) << last.err;
  EXPECT_TRUE(read_file(out / "result.json") == unbroken());
  const nlohmann::json timing = read_json(out / "timing.json");
  EXPECT_EQ(timing["extracted"], 0);
  EXPECT_EQ(timing["peak_bytes"].size(), 3);
  EXPECT_EQ(timing["processor_seconds"].size(), 3);
}

TEST_F(Launch, AnotherMpisLauncherGetsOneMessage) {
  for (const std::string rank : {"0", "1"}) {
    const Ended ended =
        Process(Words{"env", "PMI_SIZE=2", "PMI_RANK=" + rank} + chromatex_command(extract)).wait();
    EXPECT_EQ(ended.status, 2);
    EXPECT_EQ(ended.err.contains("another MPI's launcher started 2 separate tasks"), rank == "0")
        << ended.err;
  }
  EXPECT_FALSE(fs::exists(out));
}

TEST_F(Launch, OpenMpBindingLeavesARankAllOfItsCores) {
  const auto threads_under = [&](const std::string& setting) {
    EXPECT_EQ(Process(Words{"env", "-u", "OMP_NUM_THREADS", setting} + chromatex_command(extract))
                  .wait()
                  .status,
              0);
    return read_json(out / "timing.json")["threads"];
  };
  const auto usual = threads_under("NOTHING=");
  for (const char* setting : {"OMP_PROC_BIND=true", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY=0"}) {
    EXPECT_EQ(threads_under(setting), usual) << setting;
  }
}

TEST_F(Launch, ABindingThatLeavesCoresIdleGetsANote) {
  if (usable_cores() < 2) GTEST_SKIP() << "one core cannot be left idle";
  for (const std::string binding : {"hwthread", "none"}) {
    Words launch = chromatex_command(extract, 1);
    launch.insert(launch.begin() + 1, {"--bind-to", binding});
    const Ended ended = Process(Words{"env", "-u", "OMP_NUM_THREADS"} + launch).wait();
    EXPECT_EQ(ended.err.contains("--bind-to none"), binding != "none") << ended.err;
  }
}

TEST_F(Launch, AJobThatCannotFitItsMemoryIsRefusedBeforeItStartsAndRunsInWhatItAsksFor) {
  const Words job = Words{"classify", data(), "--out", out} + words("--robustness 0 --memory");
  const std::string message = refused(job + Words{"20M"});
  EXPECT_FALSE(fs::exists(out / "features.h5"));
  const size_t advice = message.rfind("--memory ");
  ASSERT_NE(advice, std::string::npos) << message;
  const size_t megabytes = std::stoul(message.substr(advice + 9));
  succeed(job + Words{std::to_string(megabytes) + "M"});
#ifndef __SANITIZE_ADDRESS__
  EXPECT_LE(read_json(out / "timing.json")["peak_bytes"][0], megabytes << 20);
#endif
}

}  // namespace
}  // namespace chromatex
