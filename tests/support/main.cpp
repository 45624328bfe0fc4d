#define DOCTEST_CONFIG_IMPLEMENT
#include <support/testing.h>

namespace {

bool skipped = false;

// Before any static tensor is made. Programs that the tests start inherit it.
[[gnu::constructor(101)]] void turn_guards_on() { setenv("LEHR_GUARDS", "1", 0); }

}  // namespace

void lehr::testing::skip(const std::string& reason) {
  fmt::print("SKIPPED: {}\n", reason);
  skipped = true;
}

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && skipped ? kSkipped : status;
}
