#include <lehr/ops/compile/program.h>
#include <lehr/ops/tensor_data.h>
#include <support/testing.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace lehr::testing {
namespace {

// Whether a copy of this process gets to the end of `work`.
bool survives(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::signal(SIGABRT, SIG_DFL);
    close(STDERR_FILENO);
    work();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status == 0;
}

constexpr int64_t kFloats = 5;

// Adds to one float of its output or its workspace.
class Poke final : public Kernel {
 public:
  Poke(bool in_workspace, int64_t position) : in_workspace_(in_workspace), position_(position) {}
  size_t workspace_bytes() const override { return kFloats * sizeof(float); }
  void run(const Operands& operands) const override {
    (in_workspace_ ? reinterpret_cast<float*>(operands.workspace) : operands.at(0))[position_] += 1;
  }

 private:
  bool in_workspace_;
  int64_t position_;
};

void run_in_an_arena(bool in_workspace, int64_t position) {
  Graph graph;
  const int value = graph.add(Op::uniform, {{kFloats}}, {});
  std::vector<Step> steps;
  steps.emplace_back(std::vector<int>{}, std::vector{value}, std::make_unique<Poke>(in_workspace, position));
  const Program program(graph, std::move(steps), {});
  const Buffer arena(Device::cpu, program.arena_bytes());
  program.run(nullptr, arena.data());
}

TEST_CASE("a write just outside a tensor, a value in an arena or a workspace ends the process") {
  for (const int64_t position : {int64_t{-1}, int64_t{0}, kFloats - 1, kFloats, kFloats + 40}) {
    INFO(position);
    const bool inside = position >= 0 && position < kFloats;
    CHECK(survives([&] {
            const Tensor x = allocate_tensor({{kFloats}});
            static_cast<float*>(memory_of(x))[position] = 0;
          }) == inside);
    CHECK(survives([&] { run_in_an_arena(false, position); }) == inside);
    CHECK(survives([&] { run_in_an_arena(true, position); }) == inside);
  }
}

TEST_CASE("what no kernel has written reads as NaN") {
  for (const DType dtype : {DType::f32, DType::f64}) CHECK(std::isnan(allocate_tensor({{}, dtype}).item()));
}

}  // namespace
}  // namespace lehr::testing
