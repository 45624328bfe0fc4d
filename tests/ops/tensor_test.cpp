#include <support/testing.h>

namespace lehr::testing {
namespace {

TEST_CASE("printing") {
  CHECK(fmt::format("{}", scalar(1.5)) == "f32[] 1.5");
  CHECK(fmt::format("{}", tensor({1, -20, 0.5, 4}, {2, 2})) == "f32[2, 2]\n[[  1, -20],\n [0.5,   4]]");
  CHECK(fmt::format("{}", arange(2) > 0) == "bool[2] [false,  true]");
  CHECK(fmt::format("{}", arange(1000)) == "i64[1000] [  0,   1,   2, ..., 997, 998, 999]");
  CHECK(fmt::format("{}", zeros({0, 3})) == "f32[0, 3]");
}

TEST_CASE("dtypes promote as documented") {
  const Tensor mask = arange(3) > 0;
  CHECK((mask * ones({3}, DType::f64)).dtype() == DType::f64);
  CHECK((arange(3) + 1).dtype() == DType::i64);
  CHECK((arange(3) * 0.5).values() == std::vector<double>{0, 0.5, 1});
  CHECK((arange(3) / 2).values() == std::vector<double>{0, 0.5, 1});
  CHECK((mask + mask).values() == std::vector<double>{0, 2, 2});
  CHECK(sum(mask).item() == 2);
  CHECK(cast(tensor({0, 0.2, -3}), DType::boolean).values() == std::vector<double>{0, 1, 1});
  CHECK(cast(tensor({-1.7, 1e30, std::nan("")}), DType::i64).values<int64_t>() ==
        std::vector<int64_t>{-1, INT64_MAX, 0});
  CHECK((Tensor::from<int64_t>({(int64_t{1} << 60) + 1}, {}) + 1).values<int64_t>()[0] ==
        (int64_t{1} << 60) + 2);
  CHECK_REFUSED(scalar(1) + f64(1), "add: cannot mix f32 and f64");
}

TEST_CASE("impossible tensors are refused") {
  CHECK_REFUSED(tensor({1, 2, 3}, {2, 2}), "shape [2, 2] needs 4 values but 3 were given");
  CHECK_REFUSED(zeros({-1}), "negative size");
  CHECK_REFUSED(zeros({1 << 30, 1 << 30}), "more than 2^48 elements");
  CHECK_REFUSED(zeros({1 << 22, 1 << 22}), "out of memory");
  CHECK_REFUSED(zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), "at most 8 axes");
  CHECK_REFUSED(ones({2}).item(), "expected one element");
  CHECK_REFUSED(scalar(1) + scalar(1).to(Device::reference), "different devices");
  CHECK_REFUSED(Variable(zeros({2})).assign(zeros({3})),
                "the variable is f32[2] on cpu but the value is f32[3]");
}

}  // namespace
}  // namespace lehr::testing
