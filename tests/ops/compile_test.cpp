#include <lehr/ops/backend.h>
#include <lehr/ops/profile.h>
#include <support/testing.h>

#include <thread>

namespace lehr::testing {
namespace {

TEST_CASE("a chain of elementwise ops is one kernel and needs no arena") {
  const auto chain_of_ops = [](const Tensor& x, const Tensor& bias) { return elu(2 * x + bias) * x - 1; };
  const auto fused = compile(chain_of_ops);
  const auto unfused = compile(chain_of_ops, {.fuse = false});
  const Tensor x = normal({50, 7}, Key(0));
  CHECK_CLOSE(fused(x, ones({7})), unfused(x, ones({7})), 0);
  CHECK(fused.stats().kernels == 1);
  CHECK(fused.stats().arena_bytes == 0);
  CHECK(unfused.stats().kernels == 5);
}

TEST_CASE("repeated and unused work is dropped") {
  const auto f = compile([](const Tensor& x) {
    matmul(x, x);
    return sum(x, 0) + sum(x * 1, 0);
  });
  CHECK_CLOSE(f(ones({4, 4})), full({4}, 8), 0);
  CHECK(f.stats().kernels == 2);
}

TEST_CASE("merging two upsamplings keeps a broadcast around them") {
  const auto f = [](const Tensor& a, const Tensor& b) {
    return broadcast_to(upsample2d(a, 2), {3, 4, 4, 1}) + broadcast_to(upsample2d(b, 2), {3, 4, 4, 1});
  };
  CHECK_CLOSE(compile(f)(ones({1, 2, 2, 1}), full({1, 2, 2, 1}, 2)), full({3, 4, 4, 1}, 3), 0);
}

TEST_CASE("a function is traced once for each set of shapes") {
  int traces = 0;
  const auto f = compile([&](const Tensor& x) {
    ++traces;
    return x + 1;
  });
  for (const int64_t size : {2, 3, 2, 3}) CHECK(sum(f(ones({size}))).item() == 2 * size);
  CHECK(traces == 2);
}

TEST_CASE("a replay allocates nothing") {
  const Variable weight(normal({8, 3, 3, 8}, Key(0)) / 9);
  const auto step = compile([&](const Tensor& x) {
    weight.assign(0.99 * weight);
    return tanh(conv2d(x, weight, {.padding = 1}));
  });
  Tensor x = normal({4, 8, 8, 8}, Key(1));
  for (int warm = 0; warm < 3; ++warm) x = step(x);
  const size_t before = memory_use().allocations;
  for (int replay = 0; replay < 10; ++replay) x = step(x);
  CHECK(memory_use().allocations == before);
}

TEST_CASE("results and old values of variables are never overwritten") {
  const Variable count(zeros({3}));
  const auto tick = compile([&] {
    count.assign(count + 1);
    return 10 * count;
  });
  Tensors results;
  Tensors counts;
  for (int call = 0; call < 5; ++call) {
    counts.push_back(count);
    results.push_back(tick());
  }
  for (int call = 0; call < 5; ++call) {
    CHECK(counts[call].values()[0] == call);
    CHECK(results[call].values()[0] == 10 * (call + 1));
  }
}

TEST_CASE("variables that trade values are not updated in place too early") {
  const Variable a(full({100}, 1));
  const Variable b(full({100}, 1));
  const auto fibonacci = compile([&] {
    const Tensor old_a = a;
    a.assign(a + b);
    b.assign(1 * old_a);
  });
  for (int call = 0; call < 6; ++call) fibonacci();
  CHECK(a.value().values()[99] == 21);
  CHECK(b.value().values()[99] == 13);
}

TEST_CASE("results may be arguments, constants or each other") {
  const auto f = compile([](const Tensor& x) {
    const Tensor y = x + 1;
    return Tensors{x, y, reshape(y, {2, 1}), y, scalar(7), reshape(scalar(8), {1})};
  });
  const Tensors expected = {tensor({1, 2}), tensor({2, 3}), tensor({2, 3}, {2, 1}),
                            tensor({2, 3}), scalar(7),      tensor({8})};
  CHECK_PASSES(check_close("results", f(tensor({1, 2})), expected, 0));
}

TEST_CASE("new weights are used, in every cached layout") {
  const Variable kernel(normal({8, 3, 3, 8}, Key(0)));
  const Variable matrix(normal({5, 8}, Key(1)));
  const auto eager = [&](const Tensor& x) {
    return grad([&](const Tensor& y) { return squared_norm(linear(conv2d(y, kernel), matrix)); }, x);
  };
  const auto compiled = compile(eager);
  const auto change_in_place = compile([&] { kernel.assign(kernel * -2); });
  for (int round = 0; round < 4; ++round) {
    for (const int64_t batch : {1, 3, 1}) {
      const Tensor x = normal({batch, 6, 6, 8}, Key(round));
      CHECK_CLOSE(compiled(x), eager(x), 1e-5);
    }
    round % 2 == 0 ? change_in_place() : matrix.assign(matrix + 1);
  }
}

TEST_CASE("weights are prepared once for as long as they stand") {
  const Variable kernel(normal({8, 3, 3, 8}, Key(0)));
  for (const bool reuse : {true, false}) {
    const Generator generator(0);  // Its count changes on every call, as in a sampler.
    const auto f =
        compile([&](const Tensor& x) { return conv2d(x, kernel) + 0 * normal({}, generator.next()); },
                {.reuse_weights = reuse});
    const Tensor x = ones({1, 6, 6, 8});
    const Tensor first = f(x);
    const Profile profile;
    CHECK_CLOSE(f(x), first, 0);
    CHECK((profile.table().find("pack_weights") == std::string::npos) == reuse);
  }
}

TEST_CASE("two calls of a compiled sampler draw different noise, from any thread") {
  const Generator generator(0);
  const auto draw = compile([&] { return normal({4}, generator.next()); });
  Tensors draws(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(draws.size());
    for (Tensor& result : draws) threads.emplace_back([&] { result = draw(); });
  }
  for (size_t i = 0; i < draws.size(); ++i) {
    for (size_t j = 0; j < i; ++j) CHECK(relative_error(draws[i], draws[j]) > 0.01);
  }
}

TEST_CASE("compiled functions nest, and can be differentiated") {
  const auto inner = compile([](const Tensor& x) { return sum(x * x * x); });
  const auto outer = compile([&](const Tensor& x) { return grad(inner, x) + inner(x); });
  CHECK(inner(scalar(2)).item() == 8);
  CHECK(grad(inner, scalar(2)).item() == 12);
  CHECK(outer(scalar(2)).item() == 20);
}

TEST_CASE("traced values cannot be read or kept") {
  CHECK_REFUSED(compile([](const Tensor& x) { return x * x.item(); })(scalar(1)), "was traced by compile");
  CHECK_REFUSED(compile([](const Tensor& x) { return Variable(x).value(); })(scalar(1)), "make it before");
  Tensor leaked;
  compile([&](const Tensor& x) { leaked = x + 1; })(scalar(1));
  CHECK_REFUSED(leaked + 1, "was traced by compile");
  CHECK_REFUSED(compile([&] { return leaked + 1; })(), "was traced by compile");
  CHECK((scalar(1) + 1).item() == 2);
}

TEST_CASE("a very long chain compiles") {
  const auto f = compile([](const Tensor& x) {
    Tensor y = x;
    for (int i = 0; i < 20'000; ++i) y = y + x;
    return y;
  });
  CHECK(f(ones({3})).values()[2] == 20'001);
}

}  // namespace
}  // namespace lehr::testing
