#define DOCTEST_CONFIG_IMPLEMENT
#include <support/testing.h>

namespace {

bool skipped = false;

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
