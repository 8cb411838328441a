#pragma once

#include <cstddef>

// What the machine, the control group, Slurm and ulimit allow this process, and what it has used.
namespace chromatex {

/// The value of an environment variable that holds a positive number.
size_t positive_variable(const char* name, size_t otherwise);

/// The control group's CPU quota in whole cores, or a very large number.
size_t allowed_cores();

/// This process's share of the memory, as one of `ranks_on_host`.
size_t allowed_memory(int ranks_on_host = 1);

/// The most memory that this process has held.
size_t peak_memory();

}  // namespace chromatex
