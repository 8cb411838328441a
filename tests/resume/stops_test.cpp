#include <csignal>
#include <format>

#include "resume/interruption.hpp"

namespace chromatex {
namespace {

TEST_F(Interruption, EachSignalSavesAndExitsWith75AndNoImageIsExtractedTwice) {
  int total = 0;
  for (const auto& [signal, sign] :
       {std::pair(SIGTERM, "features.h5"), {SIGINT, "checkpoint.h5"}, {SIGUSR1, ".status/job"}}) {
    fs::remove_all(out / ".status");
    Process process(chromatex_command(command));
    ASSERT_TRUE(eventually([&, file = out / sign] { return fs::exists(file); }));
    kill(process.id(), signal);
    const Ended ended = process.wait();
    EXPECT_EQ(ended.status, 75) << ended.err;
    EXPECT_THAT(succeed({"status", out}), HasSubstr("run the same command again"));
    total += extracted();
  }
  expect_to_finish_unharmed(3);
  EXPECT_EQ(total + extracted(), 240);
}

TEST_F(Interruption, ASignalToTheLauncherOrToOneRankStopsAll) {
  for (bool one_rank : {true, false}) {
    fs::remove_all(out / ".status");
    Process process(chromatex_command(command, 3));
    ASSERT_TRUE(eventually([&] { return fs::exists(out / ".status/job"); }));
    kill(one_rank ? process.children().back() : process.id(), SIGUSR1);
    EXPECT_EQ(process.wait().status, 75);
  }
  expect_to_finish_unharmed();
}

TEST_F(Interruption, ShortTimeLimitsAddUpToTheWholeJob) {
  int stops = 0;
  for (; stops < 27; ++stops) {
    const double limit = 0.1 * std::pow(1.3, stops);
    const Ended ended = run_chromatex(command + Words{"--time-limit", std::to_string(limit)});
    if (ended.status == 0) break;
    ASSERT_EQ(ended.status, 75) << ended.err;
    EXPECT_THAT(ended.err, HasSubstr("time limit"));
  }
  EXPECT_GT(stops, 0);
  EXPECT_TRUE(read_file(out / "result.json") == unbroken());
}

TEST_F(Interruption, ASecondJobIsTurnedAwayWhileStatusAndH5pyStillWork) {
  Process first(chromatex_command(command));
  ASSERT_TRUE(eventually([&] { return fs::exists(out / "features.h5"); }));
  kill(first.id(), SIGSTOP);
  EXPECT_THAT(succeed({"status", out}),
              testing::AllOf(HasSubstr("A job is running"), HasSubstr("of 240 rows done")));
  EXPECT_EQ(run_python("import h5py, sys; print(len(h5py.File(sys.argv[1])['done']))",
                       {out / "features.h5"}),
            "240\n");
  EXPECT_THAT(refused(command), HasSubstr("another job"));
  kill(first.id(), SIGCONT);
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_TRUE(read_file(out / "result.json") == unbroken());
  EXPECT_THAT(succeed({"status", out}), HasSubstr("finished"));
}

TEST_F(Interruption, DamagedFilesAreNamedAndTheirWorkIsRedone) {
  expect_to_finish_unharmed();
  fs::resize_file(out / "checkpoint.h5", 2000);
  const File store(out / "features.h5", File::Mode::update);
  store.write(store.size() / 2, "damage", 6);
  const Ended ended = run_chromatex(command);
  EXPECT_THAT(ended.err, testing::AllOf(HasSubstr("checkpoint.h5 is damaged"),
                                        HasSubstr("stored features are damaged")));
  EXPECT_THAT(extracted(), testing::AnyOf(1, 2));
  EXPECT_TRUE(read_file(out / "result.json") == unbroken());
  fs::remove(out / "report.html");
  expect_to_finish_unharmed();
  EXPECT_TRUE(fs::exists(out / "report.html"));
}

TEST_F(Interruption, FilesFromANewerVersionAreRefusedAndLeftAlone) {
  const Words brief = Words{"classify", data(), "--out", out} +
                      words("--features lbp --search none --augment 0 --robustness 0");
  succeed(brief);
  for (const std::string name : {"features.h5", "checkpoint.h5", "splits/seed1.h5", "model.h5"}) {
    const std::string before = read_file(out / name);
    run_python("import h5py, sys; h5py.File(sys.argv[1], 'r+').attrs['format_version'] = 99",
               {out / name});
    const std::string newer = read_file(out / name);
    EXPECT_THAT(refused(name == "model.h5" ? Words{"predict", out / name, data()} : brief),
                HasSubstr("newer version"))
        << name;
    EXPECT_TRUE(read_file(out / name) == newer);
    write_file(out / name, before);
  }
}

TEST_F(Interruption, ChangedOptionsComputeOnlyWhatIsNewAndNothingStale) {
  run_job("classify", data(), out,
          "--features haralick --spaces rgb --max-features 5 --robustness 5");
  const std::string options =
      "--features haralick --spaces lab,rgb --illuminant a --max-features 4 --seed 2 --robustness "
      "5";
  EXPECT_EQ(run_job("classify", data(), out, options),
            run_job("classify", data(), scratch / "fresh", options));
  EXPECT_EQ(run_job("extract", data(), out,
                    "--features haralick --spaces rgb --distances 3")["extracted"],
            0);
  EXPECT_EQ(
      run_job("extract", data(), out, "--features haralick --spaces rgb --crop 64")["extracted"],
      240);
}

/// A small file system of its own, in a mount namespace that ends with the shell.
TEST_F(Interruption, AFullDiskAndAReadOnlyFolderGetClearMessagesAndLoseNothing) {
  if (Process({"unshare", "--mount", "true"}).wait().status != 0)
    GTEST_SKIP() << "mounting needs root";
  make_folder(out);
  // The disk fills in each of the two stores, and then in the results.
  const size_t features = fs::file_size(unbroken_folder() / "features.h5") + 300'000;
  const size_t both = features + fs::file_size(unbroken_folder() / "altered.h5");
  const Ended ended = Process(Words{"env", std::format("SIZES={} {}", features, both), "unshare",
                                    "--mount", "bash", "-c", R"(
    mount -t tmpfs -o size=1m none "$0" || exit
    "$@"; echo "status $?"
    for size in $SIZES; do mount -o remount,size=$size "$0"; "$@"; echo "status $?"; done
    mount -o remount,ro "$0"; "$@"; echo "status $?"
    mount -o remount,rw,size=100m "$0"; "$@" >/dev/null; echo "status $?"
    cp "$0/result.json" "$0/timing.json" "$0/..")",
                                    out} +
                              chromatex_command(command))
                          .wait();
  EXPECT_EQ(ended.out, "status 1\nstatus 1\nstatus 1\nstatus 2\nstatus 0\n") << ended.err;
  EXPECT_THAT(ended.err,
              testing::AllOf(HasSubstr("No space left"), HasSubstr("Read-only file system")));
  EXPECT_EQ(read_json(scratch / "timing.json")["extracted"], 0);
  EXPECT_TRUE(read_file(scratch / "result.json") == unbroken());
}

TEST_F(Interruption, AFileSystemThatCannotReserveSpaceGetsTheSameStore) {
  make_folder(out);
  const std::string mount = R"(mount -t ramfs none "$0" && ! fallocate -l 1 "$0/probe")";
  const Words in_own_mounts = {"unshare", "--mount", "sh", "-c"};
  if (Process(in_own_mounts + Words{mount, out}).wait().status != 0)
    GTEST_SKIP() << "this needs root, and a ramfs without fallocate";
  const Words job = Words{"extract", data()} + words("--features lbp --out");
  succeed(job + Words{scratch / "usual"});
  const std::string script =
      mount + R"( && "$@" && cmp "$0/features.h5" "$0/../usual/features.h5")";
  const Ended ended =
      Process(in_own_mounts + Words{script, out} + chromatex_command(job + Words{out})).wait();
  EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
}

}  // namespace
}  // namespace chromatex
