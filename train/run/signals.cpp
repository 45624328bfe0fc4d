#include <lehr/train/run/signals.h>

#include <atomic>

namespace lehr {
namespace {

std::atomic<int> last_signal;

void note(int number) { last_signal = number; }

}  // namespace

DeferredSignals::DeferredSignals() {
  last_signal = 0;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    sigaction(number, nullptr, &earlier_[number]);
    const bool under_nohup = number == SIGHUP && earlier_[number].sa_handler == SIG_IGN;
    struct sigaction action = {};
    action.sa_handler = number == SIGPIPE || under_nohup ? SIG_IGN : note;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

DeferredSignals::~DeferredSignals() {
  for (const auto& [number, action] : earlier_) sigaction(number, &action, nullptr);
}

int DeferredSignals::received() { return last_signal; }

}  // namespace lehr
