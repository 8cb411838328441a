#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/error.hpp"
#include "core/packet.hpp"
#include "parallel/stage_timer.hpp"

namespace chromatex {

/// An error that every rank throws, so that all can end in order. Any other exception
/// that leaves a collective step aborts the job.
class AgreedError : public Error {
 public:
  using Error::Error;
};

/// The indices begin .. end - 1.
struct Range {
  size_t begin = 0;
  size_t end = 0;
  size_t size() const { return end - begin; }
};

/// The ranks that do one piece of work: all of them, or this one alone. Apart from the accessors,
/// every member is collective: each rank calls it, in the same order, from its main thread.
/// Messages may have any size.
/// A communicator of one rank sends no messages, so any thread may use it.
class Communicator {
 public:
  static Communicator world();
  static Communicator solo() { return {0, 1}; }

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// The part of `count` items that falls to `rank` when they are split evenly, in order.
  Range share(size_t count, int rank) const {
    return {count * rank / size_, count * (rank + 1) / size_};
  }
  Range share(size_t count) const { return share(count, rank_); }

  /// Runs `local`, which must not communicate, and votes. If it threw on any rank, all ranks throw
  /// the lowest such rank's error as an AgreedError; a real error outranks a stop.
  void agree(const std::function<void()>& local) const;

  /// agree(), with work on rank 0 only.
  void on_root(const std::function<void()>& local) const {
    agree([&] {
      if (is_root()) run_serial(local);
    });
  }

  /// Runs the collective `work`. If that ends in an agreed error, rank 0 first calls `save`, whose
  /// own error replaces a mere stop.
  void saving_on_failure(const std::function<void()>& save,
                         const std::function<void()>& work) const;

  /// Whether `flag` is set on any rank.
  bool any(bool flag) const { return minimum(flag ? 0 : 1) == 0; }

  /// The least of all ranks' values.
  uint64_t minimum(uint64_t value) const;

  /// Replaces each value by its sum over all ranks. Integer sums are the same on any rank count.
  void all_reduce_sum(std::span<int64_t> values) const;

  /// Gives every rank the vector or string that `root` holds.
  template <class Values>
  void broadcast(Values& values, int root = 0) const {
    static_assert(std::is_trivially_copyable_v<typename Values::value_type>);
    size_t count = values.size();
    broadcast_bytes(&count, sizeof count, root);
    values.resize(count);
    broadcast_bytes(values.data(), count * sizeof(typename Values::value_type), root);
  }

  /// Runs `make` on rank 0 under agree(), and gives every rank its result, which pack() must take.
  template <class Make>
  auto from_root(const Make& make) const {
    decltype(make()) value{};
    on_root([&] { value = make(); });
    if (size_ > 1) {
      std::string bytes = is_root() ? pack(value) : "";
      broadcast(bytes);
      if (!is_root()) value = unpack<decltype(value)>(bytes);
    }
    return value;
  }

  /// On rank 0, every rank's values end to end, in rank order; elsewhere nothing.
  template <class Values>
  Values gather(const Values& values) const {
    return collect(values, false);
  }

  /// gather(), with the result on every rank.
  template <class Values>
  Values all_gather(const Values& values) const {
    return collect(values, true);
  }

  /// Sends `outgoing[r]` to rank r. Returns what each rank sent to this one, by rank.
  template <class Values>
  std::vector<Values> all_to_all(const std::vector<Values>& outgoing) const {
    std::vector<std::span<const std::byte>> bytes;
    for (const Values& values : outgoing) bytes.push_back(std::as_bytes(std::span(values)));
    std::vector<Values> incoming(size_);
    all_to_all_bytes(bytes, [&](int rank, size_t size) { return make_room(incoming[rank], size); });
    return incoming;
  }

  /// `size` must be the same on all ranks.
  void broadcast_bytes(void* bytes, size_t size, int root = 0) const;

 private:
  Communicator(int rank, int size) : rank_(rank), size_(size) {}

  template <class Values>
  static void* make_room(Values& values, size_t bytes) {
    static_assert(std::is_trivially_copyable_v<typename Values::value_type>);
    values.resize(bytes / sizeof(typename Values::value_type));
    return values.data();
  }

  template <class Values>
  Values collect(const Values& values, bool everywhere) const {
    if (size_ == 1) return values;
    Values all;
    gather_bytes(std::as_bytes(std::span(values)), everywhere,
                 [&](size_t size) { return make_room(all, size); });
    return all;
  }

  void gather_bytes(std::span<const std::byte> bytes, bool everywhere,
                    const std::function<void*(size_t size)>& allocate) const;
  void all_to_all_bytes(std::span<const std::span<const std::byte>> outgoing,
                        const std::function<void*(int rank, size_t size)>& allocate) const;

  int rank_;
  int size_;
};

/// The exception being handled, as an Error.
Error current_error();

}  // namespace chromatex
