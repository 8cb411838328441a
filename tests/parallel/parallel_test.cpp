#include <atomic>
#include <map>
#include <thread>

#include "core/matrix.hpp"
#include "parallel/context.hpp"
#include "parallel/distribute.hpp"
#include "parallel/resources.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

std::pair<Status, std::string> agreed_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const AgreedError& error) {
    return {error.status(), error.what()};
  }
  return {Status::done, ""};
}

TEST(CommunicatorOnRanks, SharesCoverEverythingOnceEvenWithFewerItemsThanRanks) {
  const Communicator comm = Communicator::world();
  for (size_t count : {0, 1, 3, 17}) {
    Indices mine;
    for (size_t item = comm.share(count).begin; item < comm.share(count).end; ++item)
      mine.push_back(int(item));
    EXPECT_EQ(comm.all_gather(mine), first_indices(count));
  }
}

TEST(CommunicatorOnRanks, AllRanksThrowTheRealErrorOfTheLastRankOverAStop) {
  const Communicator comm = Communicator::world();
  const auto error = agreed_error([&] {
    comm.agree([&] {
      if (comm.rank() + 1 == comm.size()) refuse("cause");
      throw Error(Status::stopped, "stop");
    });
  });
  EXPECT_EQ(error, std::pair(Status::bad_input, std::string("cause")));
}

TEST(CommunicatorOnRanks, NestedValuesReachEveryRank) {
  using Nested = std::map<std::string, std::vector<std::string>>;
  const Nested value{{"a", {"", "x"}}, {"", {}}};
  EXPECT_EQ(Communicator::world().from_root([&] { return Nested(value); }), value);
}

TEST(CommunicatorOnRanks, SumsAndExchangesReachEveryRank) {
  const Communicator comm = Communicator::world();
  const int64_t ranks = comm.size();
  std::vector<int64_t> sums(1'100'000, (int64_t{1} << 40) + comm.rank());
  comm.all_reduce_sum(sums);
  EXPECT_EQ(std::ranges::count(sums, (ranks << 40) + ranks * (ranks - 1) / 2), std::ssize(sums));
  std::vector<Indices> outgoing;
  for (int rank = 0; rank < ranks; ++rank) outgoing.emplace_back(1000 * rank, comm.rank());
  const std::vector<Indices> incoming = comm.all_to_all(outgoing);
  for (int rank = 0; rank < ranks; ++rank)
    EXPECT_EQ(incoming[rank], Indices(1000 * comm.rank(), rank));
  EXPECT_EQ(comm.gather(Indices{comm.rank()}), first_indices(comm.is_root() ? ranks : 0));
}

TEST(Context, AScopeStopsItsOwnThreadsAndNoOthers) {
  Progress silent;
  StopSignal stop;
  stop.request();
  {
    const ContextScope scope({Communicator::solo(), silent, 1 << 30, 3, &stop});
    EXPECT_EQ(thread_count(), 3);
    parallel_for(20, [](size_t) { EXPECT_TRUE(stop_requested()); });
    std::jthread([] { EXPECT_FALSE(stop_requested()); }).join();
  }
  parallel_for(20, [](size_t) { EXPECT_FALSE(stop_requested()); });
}

TEST(DistributeOnRanks, EveryTaskRunsOnceAndEveryRankWorks) {
  const Communicator comm = Communicator::world();
  std::atomic<int> ran = 0;
  Indices parts(200);
  const auto run = [&](size_t task, const Emit& emit) {
    ++ran;
    // Large enough to leave MPI's eager path.
    for (int part = 0; part < 2; ++part) emit(std::string(task * 500, char('a' + part)));
  };
  distribute(comm, {parts.size(), 2, run, [&](size_t task, std::string_view bytes) {
                      EXPECT_EQ(bytes, std::string(task * 500, char('a' + parts[task]++)));
                    }});
  EXPECT_GT(ran, 0);
  EXPECT_THAT(parts, testing::Each(comm.is_root() ? 2 : 0));
}

TEST(DistributeOnRanks, TasksWaitForASlowRankZeroInsteadOfFillingItsMemory) {
  const Communicator comm = Communicator::world();
  const size_t before = peak_memory();
  const auto run = [&](size_t, const Emit& emit) {
    for (int part = 0; part < 600 / comm.size(); ++part) emit(std::string(500'000, 'x'));
  };
  size_t taken = 0;
  distribute(comm,
             {size_t(comm.size()), 1, run, [&](size_t, std::string_view) {
                std::this_thread::sleep_for(std::chrono::milliseconds(++taken < 100 ? 10 : 0));
              }});
  EXPECT_EQ(taken, comm.is_root() ? 600 : 0);
#ifndef __SANITIZE_ADDRESS__  // The sanitizer holds freed memory back.
  EXPECT_LT(peak_memory() - before, 60'000'000);
#endif
}

TEST(DistributeOnRanks, AFailureStopsTheOtherTasksAndIsAgreed) {
  const auto run = [](size_t task, const Emit&) {
    if (task == 0) fail("broken");
    while (true) {
      throw_if_stopped();
      std::this_thread::yield();
    }
  };
  EXPECT_EQ(agreed_error([&] { distribute(Communicator::world(), {50, 2, run, {}}); }),
            std::pair(Status::failed, std::string("broken")));
  EXPECT_FALSE(stop_requested());
}

TEST(Threads, TheLowestFailingIndexIsReported) {
  const int before = thread_count();
  set_thread_count(4);
  EXPECT_EQ(refusal([] {
              parallel_for(100, [](size_t index) {
                if (index >= 40) refuse("{}", index);
              });
            }),
            "40");
  set_thread_count(before);
}

}  // namespace
}  // namespace chromatex
