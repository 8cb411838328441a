#pragma once

namespace chromatex {

/// Keeps OpenCV from starting threads, since those of chromatex already fill the cores. That holds
/// for the whole process, so only the program may call it.
void run_opencv_serially();

/// OpenCV's library loads the system's BLAS, which chromatex never calls. If that is OpenBLAS, it
/// starts a thread for each core, and under a limit on memory (ulimit -v) those threads retry their
/// allocations for ever, so that the program cannot exit. Only an environment variable prevents it.
///
/// Under such a limit, this starts the program again with that variable. It must run before the
/// libraries start, from the program's .preinit_array, where setenv() has no effect yet.
void restart_without_blas_threads(int argc, char** argv, char** environment);

}  // namespace chromatex
