#pragma once

// The library never prints. It tells a listener, if this thread has one.

#include <cstdint>
#include <functional>
#include <string>

namespace lehr {

struct Job {
  std::string name;
  std::int64_t total = 0;
  std::int64_t already_done = 0;
};

struct Listener {
  using OnUpdate = std::function<void(std::int64_t done, const std::string& note)>;

  std::function<void(const std::string& line)> on_notice;
  // What it returns gets the job's updates, and is destroyed when the job ends.
  std::function<OnUpdate(const Job&)> on_job;
};

// While one lives, its listener is this thread's.
class Listening {
 public:
  explicit Listening(Listener listener);
  ~Listening();
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;

 private:
  Listener previous_;
};

void notice(const std::string& line);

class Progress {
 public:
  Progress(std::string job, std::int64_t total, std::int64_t already_done = 0);

  void update(std::int64_t done, const std::string& note = "") const;
  // So that it can be a sampler's `on_progress`.
  void operator()(std::int64_t done) const { update(done); }

 private:
  Listener::OnUpdate on_update_;
};

}  // namespace lehr
