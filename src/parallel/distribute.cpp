#include "parallel/distribute.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "parallel/mailbox.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

using Kind = Message::Kind;
using std::chrono::microseconds;

/// A rank's compute threads. The main thread only carries messages, so that neither a long task nor
/// a slow disk on rank 0 leaves other ranks idle.
class Workers {
 public:
  Workers(const Tasks& tasks, int rank, int workers) : tasks_(tasks), rank_(rank) {
    const int threads = thread_count();
    for (int worker = 0; worker < workers; ++worker) {
      const int share = threads * (worker + 1) / workers - threads * worker / workers;
      threads_.emplace_back([this, share](const std::stop_token& closed) { work(share, closed); });
    }
  }

  void cancel() { stop_.request(); }

  void start(size_t task) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(task);
    has_task_.notify_one();
  }

  /// The messages that tasks have written, after waiting up to `patience` for one.
  std::deque<Message> collect(microseconds patience) {
    std::unique_lock lock(mutex_);
    has_message_.wait_for(lock, patience, [&] { return !messages_.empty(); });
    queued_bytes_ = 0;
    has_room_.notify_all();
    return std::exchange(messages_, {});
  }

 private:
  void post(Message message, const std::stop_token& closed) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, closed, [&] { return queued_bytes_ < Mailbox::queue_bytes; });
    queued_bytes_ += message.bytes.size() + sizeof message;
    messages_.push_back(std::move(message));
    has_message_.notify_one();
  }

  std::optional<size_t> next_task(const std::stop_token& closed) {
    std::unique_lock lock(mutex_);
    if (!has_task_.wait(lock, closed, [&] { return !waiting_.empty(); })) return std::nullopt;
    const size_t task = waiting_.front();
    waiting_.pop_front();
    return task;
  }

  void work(int threads, const std::stop_token& closed) {
    set_thread_count(threads);
    const StopScope scope(&stop_);
    while (const std::optional<size_t> task = next_task(closed)) {
      Message finished{Kind::finished, *task, Status::done, "", rank_};
      try {
        throw_if_stopped();
        tasks_.run(*task, [&](std::string bytes) {
          post({Kind::result, *task, Status::done, std::move(bytes), rank_}, closed);
        });
      } catch (const std::exception&) {
        const Error error = current_error();
        finished.status = error.status();
        finished.bytes = error.what();
      }
      post(std::move(finished), closed);
    }
  }

  const Tasks& tasks_;
  int rank_;
  StopSignal stop_{current_stop_signal()};
  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::condition_variable_any has_room_;
  std::condition_variable has_message_;
  std::deque<size_t> waiting_;
  std::deque<Message> messages_;
  size_t queued_bytes_ = 0;
  std::vector<std::jthread> threads_;
};

microseconds poll_interval(const Mailbox& mailbox) {
  return microseconds(mailbox.busy() ? 250 : 1500);
}

void follow(Workers& workers) {
  Mailbox mailbox;
  while (true) {
    while (const std::optional<Message> message = mailbox.receive()) {
      if (message->kind == Kind::close) return;
      if (message->kind == Kind::task) workers.start(message->task);
      if (message->kind == Kind::cancel) workers.cancel();
    }
    if (mailbox.full()) {
      std::this_thread::sleep_for(poll_interval(mailbox));
      continue;
    }
    for (const Message& message : workers.collect(poll_interval(mailbox))) mailbox.send(0, message);
  }
}

class Scheduler {
 public:
  Scheduler(const Tasks& tasks, Workers& workers, std::vector<int> worker_counts)
      : tasks_(tasks),
        workers_(workers),
        worker_counts_(std::move(worker_counts)),
        held_(worker_counts_.size()),
        all_workers_(std::accumulate(worker_counts_.begin(), worker_counts_.end(), size_t{0})) {}

  std::optional<Error> run() {
    const bool alone = held_.size() == 1;
    for (assign(); finished_ < assigned_; assign()) {
      for (const Message& message : workers_.collect(alone ? idle_wait : poll_interval(mailbox_))) {
        read(message);
      }
      for (size_t turn = 1; turn < 2 * held_.size() && !alone; ++turn) {
        const std::optional<Message> message = mailbox_.receive();
        if (!message) break;
        read(*message);
      }
      if (tasks_.idle) attempt([&] { run_serial(tasks_.idle); });
      if (finished_ < tasks_.count) attempt(throw_if_stopped);
    }
    tell_others(Kind::close);
    return failure_;
  }

 private:
  static constexpr microseconds idle_wait{100'000};

  // While tasks are plenty, ranks hold spare ones, which hides the time that messages take.
  void assign() {
    for (bool assigning = !failure_; assigning;) {
      assigning = false;
      for (size_t rank = 0; rank < held_.size() && assigned_ < tasks_.count; ++rank) {
        const size_t depth =
            std::clamp<size_t>((tasks_.count - assigned_) / (4 * all_workers_), 1, 4);
        if (held_[rank] >= depth * worker_counts_[rank]) continue;
        if (rank == 0) {
          workers_.start(assigned_);
        } else {
          mailbox_.send(static_cast<int>(rank), {Kind::task, assigned_, Status::done, "", 0});
        }
        ++held_[rank];
        ++assigned_;
        assigning = true;
      }
    }
  }

  void read(const Message& message) {
    if (message.kind == Kind::result) {
      attempt([&] { run_serial([&] { tasks_.take(message.task, message.bytes); }); });
      return;
    }
    --held_[message.sender];
    ++finished_;
    if (message.status != Status::done) give_up({message.status, message.bytes});
  }

  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception&) {
      give_up(current_error());
    }
  }

  void give_up(const Error& error) {
    if (!failure_) {
      workers_.cancel();
      tell_others(Kind::cancel);
    }
    if (!failure_ || (failure_->status() == Status::stopped && error.status() != Status::stopped)) {
      failure_ = error;
    }
  }

  void tell_others(Kind kind) {
    for (size_t rank = 1; rank < held_.size(); ++rank) {
      mailbox_.send(static_cast<int>(rank), {kind, 0, Status::done, "", 0});
    }
  }

  const Tasks& tasks_;
  Workers& workers_;
  std::vector<int> worker_counts_;
  std::vector<size_t> held_;
  size_t all_workers_;
  Mailbox mailbox_;
  size_t assigned_ = 0;
  size_t finished_ = 0;
  std::optional<Error> failure_;
};

}  // namespace

void distribute(const Communicator& comm, const Tasks& tasks) {
  if (tasks.count == 0) return;
  const size_t per_rank = (tasks.count + comm.size() - 1) / comm.size();
  const int worker_count =
      static_cast<int>(std::min<size_t>(per_rank, std::clamp(tasks.workers, 1, thread_count())));
  std::vector<int> worker_counts = comm.gather(std::vector{worker_count});
  std::optional<Error> failure;
  {
    Workers workers(tasks, comm.rank(), worker_count);
    run_waiting([&] {
      if (!comm.is_root()) return follow(workers);
      failure = Scheduler(tasks, workers, std::move(worker_counts)).run();
    });
  }
  comm.agree([&] {
    if (failure) throw Error(*failure);
  });
}

}  // namespace chromatex
