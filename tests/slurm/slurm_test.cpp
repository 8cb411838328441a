#include <format>
#include <memory>
#include <thread>

#include "core/text.hpp"
#include "support/program.hpp"

namespace chromatex {
namespace {

using testing::HasSubstr;

/// A real two-node Slurm, started once for all tests.
class Slurm : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (Process({"sh", "-c", "unshare --net true && command -v slurmctld && command -v munged"})
            .wait()
            .status != 0)
      return;
    home = std::make_unique<Scratch>();
    const Ended started = cluster({"start"});
    ASSERT_EQ(started.status, 0) << started.err;
    generate_textures(home->path(), 4, 30, 96);
  }

  static void TearDownTestSuite() {
    if (home) cluster({"stop"});
    home.reset();
  }

  void SetUp() override {
    if (!home) GTEST_SKIP() << "starting Slurm needs root, slurmctld, slurmd and munge";
  }

  static Ended cluster(const Words& arguments, const fs::path& folder = ".") {
    return Process(Words{source_folder() / "tests/slurm/cluster.sh", home->path()} + arguments,
                   folder)
        .wait();
  }

  std::string slurm(const Words& command) const {
    const std::string path =
        std::format("PATH={}:{}", program_path().parent_path().string(), std::getenv("PATH"));
    const Ended ended = cluster(Words{"run", "env", path} + command, scratch.path());
    EXPECT_EQ(ended.status, 0) << ended.err;
    return std::string(trimmed(ended.out));
  }

  std::string submit(const Words& arguments) const {
    return slurm(Words{"sbatch", "--parsable", "--nodes=2", "--ntasks=3",
                       source_folder() / "slurm/job.sbatch"} +
                 arguments);
  }

  /// Slurm's record of the job, once the queue is empty.
  std::string outcome(const std::string& job) const {
    const auto is_empty = [&] {
      return slurm({"sh", "-c", "sleep 0.2; squeue --noheader"}).empty();
    };
    EXPECT_TRUE(eventually(is_empty) || eventually(is_empty) || eventually(is_empty)) << logs();
    return slurm({"scontrol", "show", "job", job});
  }

  std::string logs() const {
    std::string text;
    for (const fs::path& file : files_below(scratch.path())) {
      if (file.extension() == ".out") text += read_file(file);
    }
    return text;
  }

  Words job_in(const std::string& command, const std::string& options) const {
    return Words{command, *home / "textures", "--out", out} + words(options);
  }

  void expect_local_result(const std::string& command, const std::string& options) const {
    run_job(command, *home / "textures", scratch / "local", options);
    EXPECT_TRUE(read_file(out / "result.json") == read_file(scratch / "local/result.json"))
        << logs();
  }

  static inline std::unique_ptr<Scratch> home;
  const Scratch scratch;
  const fs::path out = scratch / "out with a space";
  const std::string long_options =
      "--features haralick,lbp --robustness 0 --search sffs,aco,none --max-features 10 "
      "--ant-rounds 10 --folds 2";
};

TEST_F(Slurm, AJobOnTwoNodesGivesTheLocalResult) {
  const std::string options = "--max-features 8 --robustness 5";
  EXPECT_THAT(outcome(submit(job_in("classify", options))), HasSubstr("JobState=COMPLETED"))
      << logs();
  EXPECT_EQ(read_json(out / "timing.json")["ranks"], 3);
  expect_local_result("classify", options);
}

TEST_F(Slurm, AJobFollowsItsAllocationWhereNoEnvironmentIsExported) {
  const fs::path script = scratch.write("share/chromatex/slurm/job.sbatch",
                                        read_file(source_folder() / "slurm/job.sbatch"));
  make_folder(scratch / "bin");
  fs::create_symlink(program_path(), scratch / "bin/chromatex");
  const std::string job = slurm(Words{"sbatch", "--parsable", "--export=NONE", "--nodes=1",
                                      "--ntasks=1", "--exclusive", script} +
                                job_in("extract", "--features lbp"));
  EXPECT_THAT(outcome(job), HasSubstr("JobState=COMPLETED")) << logs();
  EXPECT_EQ(read_json(out / "timing.json")["threads"],
            std::min(2U, std::thread::hardware_concurrency()));
}

TEST_F(Slurm, ACommandInAnInteractiveShellRunsAloneAndAnSrunFromThereDoesNot) {
  const std::string extract =
      std::format("chromatex extract '{}' --features lbp --out", (*home / "textures").string());
  scratch.write("typed.sh", std::format("[ $SLURM_PROCID = 0 ] || exit 0\n{0} first && {0} second "
                                        "&& srun --overlap --mpi=pmix {0} third\n",
                                        extract));
  slurm({"script", "--quiet", "--return", "--command",
         "srun --ntasks=2 --mpi=pmix --pty sh typed.sh", "/dev/null"});
  for (const auto& [folder, ranks] : {std::pair("first", 1), {"second", 1}, {"third", 2}}) {
    EXPECT_EQ(read_json(scratch / folder / "timing.json")["ranks"], ranks) << folder;
  }
}

TEST_F(Slurm, ASignalledJobRequeuesItselfAndGivesTheLocalResult) {
  const std::string job = submit(job_in("classify", long_options));
  ASSERT_TRUE(eventually([&] { return fs::exists(out / "features.h5"); })) << logs();
  slurm({"scancel", "--batch", "--signal=USR1", job});
  EXPECT_THAT(outcome(job),
              testing::AllOf(HasSubstr("JobState=COMPLETED"), HasSubstr("Restarts=1")))
      << logs();
  EXPECT_THAT(logs(), HasSubstr("stopped by a signal"));
  expect_local_result("classify", long_options);
}

TEST_F(Slurm, ACancelledJobStaysCancelledAndBadOptionsFailWithStatus2) {
  const std::string job = submit(job_in("classify", long_options));
  ASSERT_TRUE(eventually([&] { return fs::exists(out / "features.h5"); })) << logs();
  slurm({"scancel", job});
  EXPECT_THAT(outcome(job),
              testing::AllOf(HasSubstr("JobState=CANCELLED"), HasSubstr("Restarts=0")));
  EXPECT_THAT(outcome(submit(job_in("classify", "--levels 1"))),
              testing::AllOf(HasSubstr("ExitCode=2:0"), HasSubstr("Restarts=0")));
}

TEST_F(Slurm, AnArraySweepGivesTheLocalResult) {
  const std::string options =
      "--features haralick --vary spaces=rgb,lab,hsv --vary levels=8,16 --max-features 5";
  Words arguments = job_in("--", options);
  const Words jobs = words(slurm(
      Words{source_folder() / "slurm/submit-sweep", "--shards", "3", "--ntasks=2"} + arguments));
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_THAT(outcome(jobs[2]), HasSubstr("JobState=COMPLETED")) << logs();
  for (int shard = 0; shard < 3; ++shard) {
    EXPECT_THAT(outcome(std::format("{}_{}", jobs[1], shard)), HasSubstr("JobState=COMPLETED"))
        << logs();
    EXPECT_THAT(read_file(scratch / std::format("chromatex-{}_{}.out", jobs[1], shard)),
                HasSubstr("2 cells"));
  }
  expect_local_result("sweep", options);
}

}  // namespace
}  // namespace chromatex
