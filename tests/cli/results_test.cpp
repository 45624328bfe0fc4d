#include <support/data_files.h>

namespace lehr::testing {
namespace {

// With no slope anywhere, denoising changes nothing, so whatever goes in must come out.
void save_flat_model(const Path& path, const Shape& example, const Units& units) {
  Model model({"mlp", example, 2, 1}, Parameters(Key(0)));
  for (const Variable& weight : model.parameters.variables()) weight.assign(zeros_like(weight));
  model.units = units;
  save_model(path, model);
}

TEST_CASE("arrays come back in their own shape, layout and units") {
  const TempFolder folder;
  save_flat_model(folder / "m", {5, 6, 3}, {});
  const std::vector<float> noisy = (3 * normal({2, 5, 6, 3}, Key(1))).values<float>();
  for (const RawArray& array :
       {ramp({2, 5, 6, 3}), ramp({2, 3, 5, 6}), ramp({2, 5, 6}), ramp({5, 6, 3}), ramp({5, 6}),
        RawArray::of(std::vector<std::uint16_t>(30, 1234), {1, 5, 6, 1}),
        RawArray::of(noisy, {2, 5, 6, 3})}) {
    const Path in = put(folder / "in.npy", npy_of(array));
    succeeds(folder, "lehr denoise m --in in.npy --out out.npy");
    CHECK_MESSAGE((contents_of(folder / "out.npy") == contents_of(in)), to_string(array.shape()));
  }
}

TEST_CASE("a folder comes back with its own names, sizes, depths and transparency") {
  const TempFolder folder;
  save_flat_model(folder / "m", {4, 4, 3}, {.unit_range = true, .fit = Fit::patch});
  put(folder / "in/=a.png", encode_png(ramp({4, 9, 4}, 100)));
  put(folder / "in/sub/b.png", contents_of(fixture("images/grey-16.png")));
  put(folder / "in/sub/b.jpg", contents_of(fixture("images/exif-6.jpg")));
  succeeds(folder, "lehr denoise m --in in --out out/");
  for (const auto& [in, out] :
       {std::pair{"=a.png", "=a.png"}, {"sub/b.png", "sub/b.png"}, {"sub/b.jpg", "sub/b.jpg.png"}})
    CHECK(decode_image(contents_of(folder / "out" / out)).values() ==
          decode_image(contents_of(folder / "in" / in)).values());
  CHECK(succeeds(folder, "lehr energy m --in in") ==
        "index,file,energy\n0,\"'=a.png\",0\n1,sub/b.jpg,0\n2,sub/b.png,0\n");
  check_fails(folder, "lehr denoise m --in in --out all.npy", "differ in shape");
  check_fails(folder, "lehr denoise m --in in --out in/sub/b.png", "also uses it");

  save_flat_model(folder / "resizing", {4, 4, 1}, {.fit = Fit::resize});
  succeeds(folder, "lehr denoise resizing --in in/sub/b.jpg --out one.png");
  CHECK(decode_image(contents_of(folder / "one.png")).shape() == Shape{12, 8, 3});
}

TEST_CASE("a table comes back with its own columns, in its own order") {
  const TempFolder folder;
  save_flat_model(folder / "m", {2}, {{{"x", 8, 2}, {"y", 16, 4}}});
  put(folder / "in.csv", "y;name;x\r\n1,5;+cmd;2\r\n3;\"b,c\";4\r\n");
  succeeds(folder, "lehr denoise m --in in.csv --out out.csv; lehr sample m -n 3 --steps 5 --out s.tsv");
  CHECK(contents_of(folder / "out.csv") == "y;name;x\n1,5;\"'+cmd\";2\n3;\"b,c\";4\n");
  CHECK(load_dataset(folder / "s.tsv").units().names() == std::vector<std::string>{"x", "y"});
}

TEST_CASE("energies and gradients are the model's own, across batches and in the file's layout") {
  const TempFolder folder;
  const Model model({"mlp", {5, 6, 3}, 4, 1}, Parameters(Key(2)));
  save_model(folder / "m", model);
  const Tensor x = normal({3000, 5, 6, 3}, Key(3));
  write_npy(folder / "in.npy", transpose(x, {0, 3, 1, 2}));
  succeeds(folder, "lehr energy m --in in.npy --out e.npy --gradient g.npy");
  const auto read = [&](const std::string& name) {
    const RawArray array = read_npy_file(folder / name);
    return tensor(array.values(), array.shape());
  };
  CHECK_CLOSE(read("e.npy"), model(x), 1e-5);
  CHECK_CLOSE(read("g.npy"), transpose(model.energy.gradient(x), {0, 3, 1, 2}), 1e-5);
}

TEST_CASE("a run logs held-out loss and draws as it goes, unless --preview is 0") {
  const TempFolder folder;
  const std::string train = "lehr train --data rings --width 8 --steps 200 --sample-every 100 ";
  succeeds(folder, train + "--preview 4 --out drawn && " + train + "--preview 0 --out plain");
  CHECK(succeeds(folder, "ls */*.png") == "drawn/samples-0000100.png\ndrawn/samples.png\n");
  CHECK((contents_of(folder / "drawn/model.safetensors") == contents_of(folder / "plain/model.safetensors")));
  CHECK(succeeds(folder, "grep -v ,$ plain/metrics.csv | cut -d, -f1") == "step\n100\n200\n");
  succeeds(folder, "lehr sample drawn -n 010 --seed 08 --steps 10 --out s.npy");
  CHECK(read_npy_file(folder / "s.npy").shape() == Shape{10, 2});
}

TEST_CASE("a run's recipe starts the same run again") {
  const TempFolder folder;
  succeeds(folder,
           "lehr train --data moons --width 4 --steps 9 --preview 0 --out moons && lehr train "
           "moons/recipe.toml --out again");
  CHECK((contents_of(folder / "moons/model.safetensors") == contents_of(folder / "again/model.safetensors")));
}

}  // namespace
}  // namespace lehr::testing
