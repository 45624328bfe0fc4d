#include <lehr/train/progress.h>

#include <utility>

namespace lehr {
namespace {

thread_local Listener current;

}  // namespace

Listening::Listening(Listener listener) : previous_(std::exchange(current, std::move(listener))) {}
Listening::~Listening() { current = std::move(previous_); }

void notice(const std::string& line) {
  if (current.on_notice) current.on_notice(line);
}

Progress::Progress(std::string job, std::int64_t total, std::int64_t already_done) {
  if (current.on_job) on_update_ = current.on_job({std::move(job), total, already_done});
}

void Progress::update(std::int64_t done, const std::string& note) const {
  if (on_update_) on_update_(done, note);
}

}  // namespace lehr
