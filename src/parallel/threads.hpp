#pragma once

#include <cstddef>
#include <functional>

namespace chromatex {

/// The threads that parallel_for() uses when called from this thread: 1 inside a parallel_for().
int thread_count();
void set_thread_count(int count);

/// Calls body(0) .. body(count - 1) on this rank's threads, in any order. Each call must write only
/// its own outputs, so that the thread count cannot change a result. Rethrows the exception of the
/// lowest index that threw.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

/// parallel_for() over runs of `run` indices: body(begin, end). The runs are the same on any
/// thread count.
void parallel_runs(size_t count, size_t run, const std::function<void(size_t, size_t)>& body);

}  // namespace chromatex
