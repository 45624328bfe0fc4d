#include <fmt/ranges.h>
#include <lehr/train/data/formats/dates.h>
#include <support/data_files.h>

#include <random>
#include <regex>

namespace lehr::testing {
namespace {

using Values = std::vector<double>;

const std::string kTrain = "lehr train --width 8 --steps 20 --threads 1 ";

std::string shop(int rows = 60) {
  std::mt19937 random(1);
  std::string text = "Unnamed: 0,user_id,day,plan,paid,kids,price,change,share,note\n";
  for (int row = 0; row < rows; ++row) {
    const auto draw = [&](int count) { return static_cast<int>(random() % count); };
    text += fmt::format("{},{},{},", row, 645331299 + 7919 * row, format_date(20000 + draw(300)));
    text += fmt::format("{},", std::array{"basic", "\"a, b\"", "=pro"}[draw(3)]);
    text += fmt::format("{},", draw(2) == 0 ? "Yes" : "No");
    text += fmt::format("{}.0,", draw(5));
    text += fmt::format("{:.2f},", 1 + draw(9999) / 100.0);
    text += fmt::format("{:.7f},", draw(99'999'999) / 1e6 - 50);
    text += fmt::format("0.{:03},remark {} of many\n", draw(1000), row);
  }
  return text;
}

std::string kinds_in(const std::string& text, const DataOptions& options = {}) {
  const TempFolder folder;
  std::vector<std::string> entries;
  for (const Feature& feature :
       load_dataset(put(folder / "t.csv", text), options).units(Kinds(options.kinds)).features)
    entries.push_back(fmt::format("{}:{}", feature.name, feature.kind));
  return fmt::format("{}", fmt::join(entries, " "));
}

TEST_CASE("kinds are inferred, and can be overridden") {
  CHECK(kinds_in(shop()) ==
        "day:date plan:category paid:flag kids:whole price:positive change:real share:bounded");
  CHECK(kinds_in(shop(), {.kinds = "kids:category, price: real,day:text,2:whole,plan:id"}) ==
        "user_id:whole paid:flag kids:category price:real change:real share:bounded");
  CHECK(kinds_in(shop(), {.kinds = "real"}) ==
        "user_id:real day:date plan:category paid:flag kids:real price:real change:real share:real");
  CHECK(kinds_in("a;b;c\nTRUE;x;u\nfalse;y;u\ntrue;x;u\nFalse;y;u\n") == "a:flag b:flag c:constant");
  CHECK(Dataset(reshape(arange(200, DType::f32), {100, 2}) / 2).units().features[0].kind ==
        ColumnKind::whole);

  CHECK_REFUSED(kinds_in(shop(), {.kinds = "kids:count"}), "unknown kind 'count'");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "kids"}), "`kinds` takes COLUMN:KIND");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "age:whole"}), "there is no column \"age\"");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "price:whole"}), "column \"price\" has fractions");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "change:positive"}), "column \"change\" has negative values");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "plan:flag"}), "column \"plan\" has 3 different values");
  CHECK_REFUSED(kinds_in(shop(), {.kinds = "plan:real"}), "row 2, column \"plan\"");
}

TEST_CASE("numbers and dates that cannot be read are never taken for categories or text") {
  for (const std::string cell : {"$5", "12%", "5 €", "01/02/2024", "1 Feb 2024", "2025-02-30"})
    CHECK_REFUSED(kinds_in(fmt::format("x,y\n1,{0}\n2,{0}\n3,{0}\n", cell)), "row 2, column \"y\"");
  CHECK_REFUSED(kinds_in("x,y\n1,70 kg\n2,71 kg\n3,85 kg\n"), "\"70 kg\" is not a number");
  CHECK_REFUSED(kinds_in("x\n1\n2\n3+\n1\n"), "`kinds=x:category`");
  CHECK(kinds_in("x\n1\n2\n3+\n1\n", {.kinds = "x:category"}) == "x:category");
  CHECK_REFUSED(kinds_in("x,y\n1,2025-01-01\n2,soon\n3,2025-01-05\n"),
                "row 3, column \"y\": \"soon\" is not a date");
  CHECK_REFUSED(kinds_in("a,x\nb,y\na,y\nb,x\n"), "could be a header or data");
  CHECK_REFUSED(kinds_in("k,x\na,1\nb,2\na,3\nb,2\na,1\nTotal,9\n"), "row 7 holds totals");
}

TEST_CASE("dates are days since 1970") {
  CHECK(parse_date("2024-02-29") == 19782);
  for (int day = -700'000; day < 2'900'000; day += 997) REQUIRE(parse_date(format_date(day)) == day);
}

TEST_CASE("a mixed table trains as it is, and its samples have its spelling") {
  const TempFolder folder;
  put(folder / "shop.csv", shop());
  const std::string told = run_program(folder, kTrain + "--data shop.csv --preview 50 --out r").err;
  CHECK(told.find("columns: day (date), plan (category of 3), paid (flag), kids (whole)") !=
        std::string::npos);
  CHECK(told.find("not modelled: Unnamed: 0 (id), user_id (id), note (text)") != std::string::npos);
  CHECK(decode_image(contents_of(folder / "r/samples.png")).shape() == Shape{600, 1020, 3});

  succeeds(folder, "lehr sample r -n 30 --out s.csv");
  CHECK(std::regex_match(
      contents_of(folder / "s.csv"),
      std::regex(
          R"(day,plan,paid,kids,price,change,share\n(202[45]-\d\d-\d\d,(basic|"a, b"|"'=pro"),(Yes|No),)"
          R"([0-4]\.0,\d+\.\d\d,-?\d+\.\d{7},[01]\.\d{3}\n){30})")));
  const Model model = load_model(folder / "r");
  CHECK(min(load_dataset(folder / "s.csv", options_for(model)).rows(0, 30)).item() > kUnseen);

  succeeds(folder, "lehr eval r --data shop.csv -n 20 --steps 4 --ais-steps 4 --ais-chains 4 --out e");
  CHECK(contents_of(folder / "e/eval.json").find("null") == std::string::npos);
  succeeds(folder, "lehr denoise r --in shop.csv --out d.csv; lehr sample r r -n 2 --steps 20 --out p.csv");
  CHECK(succeeds(folder, "cut -d, -f1,2 d.csv") == succeeds(folder, "cut -d, -f1,2 shop.csv"));
  CHECK(succeeds(folder, "tail -n +2 shop.csv > bare.csv; lehr energy r --in bare.csv | sed 's/.*,//'") ==
        succeeds(folder, "lehr energy r --in shop.csv | sed 's/.*,//'"));
  check_fails(folder, "lehr energy r --in shop.csv --kinds kids:category",
              "the model has column \"kids\" as whole");

  put(folder / "odd.csv",
      "day,plan,paid,kids,price,change,share\n2024-12-01,basic,YES,1,50,0,0.5\n2024-12-01,gold,no,1,50,0,0."
      "5\n"
      "2024-12-01,basic,no,1,1e99,0,0.5\n");
  succeeds(folder, "lehr energy r --in odd.csv --out e.npy");
  const Values energies = read_npy_file(folder / "e.npy").values();
  CHECK(energies[1] > energies[0] + 100);
  CHECK(energies[2] > energies[1]);
  check_fails(folder, kTrain + "--init r --data odd.csv --out f",
              "column \"plan\" has a value that the model has no");
}

TEST_CASE("fine-tuning keeps the encoding, and makes the new values valid") {
  const TempFolder folder;
  put(folder / "a.csv", "n,k,c\n1,x,5\n2,y,5\n3,x,5\n4,y,5\n");
  put(folder / "b.csv", "k,c,n\ny,1,-2.5\ny,2,3\n");
  succeeds(folder, kTrain + "--preview 0 --data a.csv --out a; " + kTrain +
                       "--preview 0 --data b.csv --init a --out b");
  const Units before = load_model(folder / "a").units;
  const Units after = load_model(folder / "b").units;
  const Tensor x = tensor({-2.5, 1, 2}, {1, 3}, DType::f64);
  CHECK(slice(after.encode(x), 1, 0, 2).values() == slice(before.encode(x), 1, 0, 2).values());
  CHECK_CLOSE(after.decode(after.encode(x)), x, 1e-12);
}

TEST_CASE("an energy with an exact log Z keeps affine columns unless it is told otherwise") {
  const TempFolder folder;
  const std::string train =
      "lehr train gaussian --steps 2 --preview 0 --data " + fixture("tables/counts.csv").string();
  succeeds(folder, train + " --out plain; " + train + " --kinds auto --out warped");
  for (const Feature& feature : load_model(folder / "plain").units.features)
    CHECK((feature.kind == ColumnKind::real && feature.warp.width == 0));
  CHECK(load_model(folder / "warped").units.features[2].warp.width > 0);
}

TEST_CASE("masks and gradients follow the file, and other cells keep their text") {
  const TempFolder folder;
  Model model({"mlp", {3}, 4, 1}, Parameters(Key(0)));
  model.units.features = {{"a", 6e8, 1e8}, {.name = "b", .decimals = 2}, {"c", 48, 1}};
  save_model(folder / "m", model);
  put(folder / "in.csv", "b,who,a,c\n7,x,645331299,48.8114594\nNA,y,+6.0E8,048.10\n");
  put(folder / "modelled.csv", "1,0,0\n");
  put(folder / "all.csv", "1,0,0,0\n");
  write_npy(folder / "mask.npy", tensor({1, 0, 0}));
  for (const std::string mask : {"modelled.csv", "all.csv", "mask.npy"}) {
    succeeds(folder, "lehr inpaint m --in in.csv --steps 5 --out out.csv --mask " + mask);
    CHECK(std::regex_match(
        contents_of(folder / "out.csv"),
        std::regex(R"(b,who,a,c\n-?\d+\.\d\d,x,645331299,48\.8114594\n-?\d+\.\d\d,y,\+6\.0E8,048\.10\n)")));
  }
  succeeds(folder, "head -n 2 in.csv > one.csv; lehr energy m --in one.csv --gradient g.npy");
  const Values own = Energy(model).gradient(tensor({645331299, 7, 48.8114594}, {1, 3})).values();
  CHECK_CLOSE(tensor(read_npy_file(folder / "g.npy").values()), tensor({own[1], own[0], own[2]}), 1e-5);
}

TEST_CASE("a run from before kinds goes on with its columns, rows and standardisation") {
  const TempFolder folder;
  std::filesystem::copy(fixture("version-1"), folder / "r");
  succeeds(folder,
           "echo ,, >> r/points.csv; lehr train --resume r --steps 11; lehr train --resume r --steps 12");
  const Tensor x = tensor({1.25, -2, 8}, {1, 3});
  const Units before = load_model(fixture("version-1/model.safetensors")).units;
  const Units after = load_model(folder / "r").units;
  CHECK(after.encode(x, Key(0)).values() == before.encode(x).values());
  CHECK(after.decode(x).values() == before.decode(x).values());
  CHECK(kinds_in("Unnamed: 0,id\n0,5\n1,7\n", {.kinds = "legacy"}) == "Unnamed: 0:real id:real");
}

}  // namespace
}  // namespace lehr::testing
