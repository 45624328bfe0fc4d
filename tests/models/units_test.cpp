#include <support/data_files.h>

#include <set>

namespace lehr::testing {
namespace {

constexpr int64_t kRows = 2000;
enum Place : std::uint8_t { kReal, kAmount, kSpend, kCount, kFlag, kCategory, kConstant, kColumns };

Tensor column(const Tensor& rows, int64_t place) { return slice(rows, 1, place, place + 1); }

// A column for each Place, of a size that depends on the seed.
Tensor mixed_rows(std::uint64_t seed) {
  const Generator keys(seed);
  const auto noise = [&] { return normal({kRows}, keys.next(), DType::f64); };
  const auto chance = [&] { return uniform({kRows}, keys.next(), DType::f64); };
  const double size = std::pow(10, static_cast<double>(seed % 7) - 3);
  return stack({size * (noise() - 1), size * exp(noise() + 3),
                where(chance() < 0.3, 0, size * exp(noise() + 3)), floor(exp(0.8 * noise() + 0.5)),
                cast(chance() < 0.1, DType::f64), 10 * floor(4 * square(chance())), 0 * noise() + 0.3},
               1);
}

Units units_of(const Tensor& rows) { return Dataset(rows).units(Kinds("6:category")); }

Tensor with_cell(const Tensor& rows, int64_t place, double value) {
  return where(arange(rows.size(1)) == static_cast<double>(place), value, rows);
}

TEST_CASE("decoding undoes encoding, with or without dequantisation") {
  for (std::uint64_t seed = 0; seed < 7; ++seed) {
    CAPTURE(seed);
    const Tensor x = mixed_rows(seed);
    const Units units = units_of(x);
    CHECK(units.column_of_slot() == std::vector<int64_t>{0, 1, 2, 3, 4, 5, 5, 5, 5, 6});
    const auto changed = [&](const Tensor& z) {
      return mean(cast(abs(units.decode(z) - x) > 1e-9 * abs(x), DType::f64)).item();
    };
    CHECK(changed(units.encode(x)) == 0);
    const Tensor z = units.encode(x, Key(seed));
    CHECK(changed(z) < 3e-4);
    CHECK(max(abs(mean(z, 0))).item() < 0.05);
    CHECK(max(abs(variance(slice(z, 1, 0, -1), 0) - 1)).item() < 0.1);
  }
}

TEST_CASE("anything decodes to valid values") {
  const Units units = units_of(mixed_rows(3));
  const Tensor x = units.decode(exp(4 * normal({kRows, 1}, Key(1))) * normal({kRows, 10}, Key(2)));
  CHECK(min(is_finite(x)).item() == 1);
  CHECK(min(column(x, kAmount)).item() > 0);
  CHECK(min(column(x, kSpend)).item() == 0);
  const auto distinct = [&](int64_t place) {
    const std::vector<float> values = column(x, place).values<float>();
    return std::set(values.begin(), values.end());
  };
  CHECK(std::ranges::all_of(distinct(kCount), [](float n) { return n >= 0 && n == std::floor(n); }));
  CHECK(distinct(kFlag) == std::set<float>{0, 1});
  CHECK(distinct(kCategory) == std::set<float>{0, 10, 20, 30});
  CHECK(distinct(kConstant) == std::set{0.3F});
}

TEST_CASE("the log Jacobian of continuous and whole columns is that which autodiff finds") {
  for (std::uint64_t seed = 0; seed < 7; ++seed) {
    const Tensor rows = mixed_rows(seed);
    const Tensor seen = concat({column(rows, kReal), column(rows, kAmount), column(rows, kCount)}, 1);
    const Units units = Dataset(seen).units();
    REQUIRE(units.features[1].warp.width > 0);
    const Tensor x = concat({seen, -seen}, 0);
    const Tensor slopes = grad([&](const Tensor& y) { return sum(units.encode(y)); }, x);
    CHECK_CLOSE(units.log_jacobian(x), sum(log(slopes), 1), 1e-9);
  }
}

TEST_CASE("the log Jacobian turns the density of dequantised values into a probability") {
  const Tensor rows = mixed_rows(3);
  for (const auto& [place, value] : {std::pair(kSpend, 0.0), {kCount, 2}, {kFlag, 1}, {kConstant, 0.3}}) {
    CAPTURE(value);
    const Units units = Dataset(column(rows, place)).units();
    const Tensor x = full({200'000, 1}, value, DType::f64);
    constexpr double kWindow = 0.02;
    const Tensor close = abs(units.encode(x, Key(5)) - units.encode(x)) < kWindow / 2;
    const double density = mean(cast(close, DType::f64)).item() / kWindow;
    CHECK(density * std::exp(mean(units.log_jacobian(x)).item()) == near(1, 0.07));
  }
}

TEST_CASE("a gap fills its own slots, and counts nothing") {
  const Tensor rows = cast(mixed_rows(4), DType::f32);
  const Units units = units_of(rows);
  const auto encode = compile([&](const Tensor& x) {
    return Tensors{units.encode(x), units.encode(x, Key(0)), units.log_jacobian(x),
                   units.decode(units.encode(x))};
  });
  const Tensor row = slice(rows, 0, 0, 1);
  double without_each = 0;
  for (int64_t place = 0; place < kColumns; ++place) {
    const Tensor x = with_cell(row, place, NAN);
    const Tensors results = encode(x);
    CHECK(is_finite(results[0]).values() == is_finite(units.to_slots(x)).values());
    CHECK(is_finite(results[1]).values() == is_finite(units.to_slots(x)).values());
    CHECK(is_finite(results[3]).values() == is_finite(x).values());
    without_each += results[2].item();
  }
  CHECK(without_each == near((kColumns - 1) * units.log_jacobian(row).item(), 1e-5));
}

TEST_CASE("what training never saw is finite and far away") {
  const Tensor rows = cast(mixed_rows(3), DType::f32);
  const Units units = units_of(rows);
  const Tensor seen = units.encode(rows);
  const auto check_far = [&](int64_t place, double value) {
    CAPTURE(place);
    CAPTURE(value);
    const Tensor x = with_cell(slice(rows, 0, 0, 1), place, value);
    CHECK(std::isfinite(squared_norm(units.encode(x)).item() + units.log_jacobian(x).item()));
    CHECK(min(max(abs(seen - units.encode(x)), 1)).item() > 5);
  };
  for (int64_t place = 0; place < kColumns; ++place) {
    for (const double value : {1e30, -1e30, double{INFINITY}}) check_far(place, value);
  }
  check_far(kCategory, 15);
  check_far(kFlag, kUnseen);
  check_far(kConstant, 0.3001);
  check_far(kAmount, -200);
}

TEST_CASE("a part of a batch is dequantised as in the whole") {
  const Tensor rows = mixed_rows(1);
  const Units units = units_of(rows);
  const Key part = Key(7).for_part({scalar(5, DType::i64), kRows});
  CHECK(units.encode(slice(rows, 0, 5, 9), part).values() ==
        slice(units.encode(rows, Key(7)), 0, 5, 9).values());
}

TEST_CASE("Gaussians, their mixtures and the toy sets stay affine, and heavy tails do not") {
  const auto check_affine = [](const Dataset& data) {
    const Tensor x = cast(data.rows(0, data.size()), DType::f64);
    CHECK_CLOSE(data.units().encode(x), normalize(x, 0, 0), 1e-9);
  };
  for (const char* name : {"moons", "rings", "gaussians", "swiss-roll"}) check_affine(load_dataset(name));
  for (const int64_t count : {20, 150, 1000, 5000}) {
    CAPTURE(count);
    const Tensor noise = normal({count, 16}, Key(count));
    const Tensor chance = uniform({count, 1}, Key(1));
    const Tensor mode = cast(chance > 0.7, DType::f32) + cast(chance > 0.9, DType::f32);
    check_affine(Dataset(50 + 5 * noise));
    check_affine(Dataset(noise + take(6 * normal({3, 16}, Key(2)), cast(reshape(mode, {-1}), DType::i64))));
  }
  const Tensor noise = normal({kRows, 1}, Key(3));
  for (const Tensor& x : {exp(noise), 7 - exp(2 * noise), noise / normal({kRows, 1}, Key(4))}) {
    const Tensor z = Dataset(x).units().encode(x);
    CHECK(mean(pow(z, 4)).item() < 5);
  }
}

TEST_CASE("a gross error neither blinds its column nor is trained on") {
  const Tensor clean = 70 + 10 * normal({1000, 1}, Key(8));
  for (const double error : {-9999, 704}) {
    const Tensor wild = full({1, 1}, error);
    const Units units = Dataset(concat({clean, wild}, 0)).units();
    CHECK_CLOSE(units.encode(clean), normalize(clean, 0), 1e-3);
    CHECK(std::abs(units.encode(wild).item()) > 50);
    CHECK(std::abs(units.encode(wild, Key(0)).item()) < 5);
  }
}

TEST_CASE("a model file keeps the encoding, and a damaged one is refused") {
  const TempFolder folder;
  const Tensor x = cast(mixed_rows(2), DType::f32);
  Model model({"mlp", {10}, 4, 1}, Parameters(Key(0)));
  model.units = units_of(x);
  save_model(folder / "m", model);
  const Model loaded = load_model(folder / "m");
  CHECK(loaded.example() == Shape{kColumns});
  CHECK(loaded(x).values() == model(x).values());
  CHECK(loaded.units.encode(x, Key(1)).values() == model.units.encode(x, Key(1)).values());
  TensorFile file = read_safetensors(folder / "m");
  for (const char* damaged : {"[", "[1]", R"([{"kind":"real"}])", R"([{"kind":"category","codes":[1,2]}])"}) {
    file.metadata["features"] = damaged;
    write_safetensors(folder / "m", file);
    CHECK_REFUSED(load_model(folder / "m"), "the metadata's features");
  }
}

}  // namespace
}  // namespace lehr::testing
