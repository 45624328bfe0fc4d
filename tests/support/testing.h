#pragma once

#include <doctest/doctest.h>
#include <lehr/autodiff/checks/op_checks.h>
#include <lehr/lehr.h>

#include <cmath>

#define CHECK_PASSES(...)                                              \
  do {                                                                 \
    const lehr::CheckResult check_result = (__VA_ARGS__);              \
    CHECK_MESSAGE(check_result.failure.empty(), check_result.failure); \
  } while (false)

#define CHECK_CLOSE(actual, expected, tolerance) CHECK(lehr::relative_error(actual, expected) <= (tolerance))

// The expression must throw an Error whose message contains the text.
#define CHECK_REFUSED(expression, text) CHECK_THROWS_WITH_AS(expression, doctest::Contains(text), lehr::Error)

namespace lehr::testing {

// Reports the whole file as skipped, so a test that may not be able to run goes in a file of its own.
void skip(const std::string& reason);

// Whether $LEHR_MPIRUN names a launcher. If not, it calls skip.
bool has_mpi();

inline Tensor f64(double value) { return scalar(value, DType::f64); }

// Relative, even for tiny values.
inline doctest::Approx near(double value, double tolerance = 1e-7) {
  return doctest::Approx(value).epsilon(tolerance).scale(1e-300);
}

class ThreadCount {
 public:
  explicit ThreadCount(int threads) { set_thread_count(threads); }
  ~ThreadCount() { set_thread_count(previous_); }

 private:
  int previous_ = thread_count();
};

// A new folder that goes away with this.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  Path operator/(const std::string& name) const { return path_ / name; }

 private:
  Path path_;
};

std::string contents_of(const Path& path);

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a program of the build's bin folder, with `folder` as the working directory.
Outcome run_program(const TempFolder& folder, const std::string& command_line);

}  // namespace lehr::testing
