#include <lehr/train/data/formats/csv.h>
#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

using namespace std::string_literals;
using Values = std::vector<double>;

Dataset load_text(const std::string& text, const DataOptions& options = {}) {
  const TempFolder folder;
  return load_dataset(put(folder / "t.csv", text), options);
}

TEST_CASE("a table as people save it gives the same numbers as a clean one") {
  for (const char* text : {
           "x,y\n1.5,-2\n3000,0.25\n",
           "1.5,-2\n3000,0.25",
           "\xEF\xBB\xBFx,y\r\n1.5,-2\r\n3000,0.25\r\n",
           "x,y\r1.5,-2\r3000,0.25\r",
           "x\ty\n1.5\t-2\n3000\t0.25\n",
           "\"x, in \"\"m\"\"\",\"y\nagain\"\n\"1.5\", \"-2\"\n\"3,000\",.25\n",
           "sep=;\nx;y\n1,5;−2\n3.000;0,25\n",
           "x,y\n\"1,5\",-2\n3 000,\"2,5E-01\"\n",
           "Results\n\nx,y\n\n1.5,-2\n \n+3e3,0.25\n\n",
           "Results, by day, 2024\nx,y\n1.5,-2\n3000,0.25\n",
           "Results,,\nx,y,\n1.5,-2,\n3000,0.25,\n",
           ",x,y\n0,1.5,-2\n1,3000,0.25\n",
           "# x y\n1.5   -2\n 3000 0.25\n",
       }) {
    CAPTURE(std::string(text));
    const Dataset data = load_text(text);
    CHECK(data.example() == Shape{2});
    CHECK(all_values(data) == Values{1.5, -2, 3000, 0.25});
  }
}

TEST_CASE("what could be read in two ways is refused, and an option settles it") {
  CHECK_REFUSED(load_text("x;y\n1,234;5\n"),
                "row 2, column \"x\": \"1,234\" could be a fraction or thousands");
  CHECK(all_values(load_text("x;y\n1,250;5\n", {.decimal = "comma"})) == Values{1.25, 5});
  CHECK(all_values(load_text("x;y\n1,250;5\n", {.decimal = "point"})) == Values{1250, 5});
  CHECK_REFUSED(load_text("x\n1,5\n2,5\n"), "one number with a decimal comma, or two");
  CHECK(all_values(load_text("x\n1,5\n2,5\n", {.decimal = "comma"})) == Values{1.5, 2.5});
  CHECK_REFUSED(load_text("age,2020\n1,2\n"), "row 1 could be a header or data");
  CHECK_REFUSED(load_text("0,1\n0.5,2\n"), "row 1 could be a header or data");
  CHECK(load_text("0,1\n0.5,2\n", {.header = "yes"}).size() == 1);
  CHECK(load_text("0,1\n0.5,2\n", {.header = "no"}).size() == 2);
}

TEST_CASE("spaces in a single column group thousands") {
  CHECK(all_values(load_text("x\n1 000\n2 500\n")) == Values{1000, 2500});
}

TEST_CASE("a bad cell is named by file, row and column") {
  CHECK_REFUSED(load_text("x,y\n1,2\n\n3,x\n4,5\n"), "t.csv: row 4, column \"y\": \"x\" is not a number");
  CHECK_REFUSED(load_text("1,2\ninf,3\n"), "row 2, column 1: \"inf\" is not a number");
  CHECK_REFUSED(load_text("x,y\n1,2\n3\n4,5\n"), "row 3 has 1 cells, but the table has 2 columns");
  CHECK_REFUSED(load_text("x,y\n1,two\n3,4\n"), "row 2, column \"y\": \"two\" is not a number");
  CHECK_REFUSED(load_text("x,y\n1,1e99\n"), "too large for f32");
  CHECK_REFUSED(load_text("x;y\n1,5;2.5\n"), "\"2.5\" does not have the table's decimal mark");
  CHECK_REFUSED(load_text("x,y\n1,2\n3,4,5\n6,7\n"), "row 3 has 3 cells, but the table has 2 columns");
  CHECK_REFUSED(load_text("x,y\n1,\"2\n3,4\n"), "row 2: a quotation mark is never closed");
  CHECK_REFUSED(load_text("x,x\n1,2\n"), "two columns are named \"x\"");
  CHECK_REFUSED(load_text("x,y\n"), "no rows of numbers");
  CHECK_REFUSED(load_text("id,x\na,1\nb,2\nTotal,3\n", {.ignore = "id"}), "row 4 holds totals");
}

TEST_CASE("a gap is NaN, and no row is thrown away") {
  const auto gaps = [](const std::string& text) {
    std::string marks;
    for (const double value : all_values(load_text(text))) marks += std::isnan(value) ? '_' : 'x';
    return marks;
  };
  CHECK(gaps("a,b,c\n1,,NA\n,,\n\nNaN,2,3\n,,\n") == "x______xx___");
  CHECK(gaps(",,\n1,2,\n3,4,\n5,6,7\n8,9,\n") == "___xx_xx_xxxxx_");
  CHECK(gaps("a;b\n1;\n2;\n3;4\n5;\n") == "x_x_xxx_");
  CHECK(gaps("a\n1\n\"\"\n2\n") == "x_x");
}

TEST_CASE("a first row with a fault is never dropped as a title or a header") {
  CHECK_REFUSED(load_text("x,y,z\noops,2\n1,2,3\n4,5,6\n"), "row 2");
  CHECK_REFUSED(load_text("1,oops,3\n1,2,3\n4,5,6\n"), "row 1");
  CHECK(load_text("NA,NA\n1,2\n4,5\n").size() == 3);
}

TEST_CASE("a comment is skipped wherever it stands") {
  for (const char* text : {
           "x,y\n1,2\n# 5,6\n3,4\n# 7,8",
           "# 5,6\n1,2\n#\n3,4\n",
           "# 5 6\r1 2\r# a \"remark\r3 4\r",
           "# made by me, today\nx,y\n1,2\n3,4\n",
           "# a remark in several words\n1 2\n3 4\n",
           "# a, b, c\n# \"never closed\n1,2\n# a;b;1\n# a;b;2\n# a;b;3\n3,4\n",
       }) {
    CAPTURE(std::string(text));
    const Dataset data = load_text(text);
    CHECK(data.example() == Shape{2});
    CHECK(all_values(data) == Values{1, 2, 3, 4});
  }
  CHECK(all_values(load_text("# in \"m\"\n1,5\n2,5\n", {.decimal = "comma"})) == Values{1.5, 2.5});
  CHECK_REFUSED(load_text("x,y\n# remark\n1,2\n3,x\n5,6\n"), "row 4, column \"y\"");
}

TEST_CASE("a header may be a comment, as NumPy writes it") {
  using Names = std::vector<std::string>;
  for (const char* text : {"# x,y\n0,1\n0.5,2\n", "# Results, again\n# x,y\n# 5,6\n1,2\n3,4\n",
                           "Results\n# x,y\n1,2\n3,4\n", "# made by me, today\nx,y\n1,2\n3,4\n"}) {
    CAPTURE(std::string(text));
    CHECK(load_text(text).units().names() == Names{"x", "y"});
    CHECK(load_text(text).size() == 2);
  }
  CHECK(load_text("# id,x,note\na,1,\nb,2,\n", {.ignore = "# id,note"}).units().names() == Names{"x"});
  CHECK(load_text("# 2019,2020\n1,2\n", {.header = "yes"}).units().names() == Names{"2019", "2020"});
  CHECK(load_text("# x,y\n1,2\n", {.header = "no"}).units().names().empty());
  CHECK_REFUSED(load_text("# age,2020\n1,2\n"), "`header=yes` or `header=no`");
}

TEST_CASE("a cell that starts with # is no comment") {
  const std::vector<std::string> ids = {"#1", "#N/A", "#ff0000", "# 4", "#"};
  std::string text = "#,x\n";
  for (const std::string& id : ids) text += csv_cell(id) + ",1\n";
  CHECK(parse_table(text, {.ignore = "#"}).columns[0].text == ids);
  CHECK(std::isnan(all_values(load_text("x,y\n1,2\n#N/A,3\n"))[2]));
}

TEST_CASE("a list of columns to ignore is read to its end") {
  CHECK(load_text("x,y,z\n1,2,3\n", {.ignore = "x\ny"}).example() == Shape{1});
  CHECK_REFUSED(load_text("x,y\n1,2\n", {.ignore = ","}), "`ignore` must be names");
}

TEST_CASE("another encoding is named, not guessed") {
  CHECK_REFUSED(load_text("Gr\xF6\xDF"
                          "e\n1\n"),
                "row 1 is not UTF-8 text");
  CHECK(load_text("Gr\xF6\xDF"
                  "e\n1\n",
                  {.encoding = "CP1252"})
            .units()
            .names()[0] == "Größe");
  CHECK(all_values(load_text("\xFF\xFEx\0\n\0"
                             "7\0"s,
                             {.encoding = "UTF-16"})) == Values{7});
}

TEST_CASE("a gzipped table is read, but not one that is cut short") {
  const TempFolder folder;
  succeeds(folder, "seq 1000 | gzip > t.csv.gz; head -c 900 t.csv.gz > cut.csv.gz");
  CHECK(load_dataset(folder / "t.csv.gz").size() == 1000);
  CHECK_REFUSED(load_dataset(folder / "cut.csv.gz"), "cut short");
}

TEST_CASE("ids and labels are left out, and a model's columns are found by name") {
  const std::string text = "id,y,kind,x\na,1,k10,2\nb,3,k9,4\n";
  const Dataset data = load_text(text, {.labels = "kind", .ignore = "1"});
  CHECK(data.units().names() == std::vector<std::string>{"y", "x"});
  CHECK(data.classes() == std::vector<std::string>{"k9", "k10"});
  CHECK(all_values(load_text(text, {.columns = {"X", "y"}})) == Values{2, 1, 4, 3});
  CHECK_REFUSED(load_text(text, {.columns = {"x", "z"}}),
                "there is no column \"z\", which the model was trained on");
  CHECK_REFUSED(load_text(text, {.ignore = "name"}), "the columns are id, y, kind, x");
}

TEST_CASE("a constant column comes back exactly, and one that f32 cannot resolve is refused") {
  const Units units = load_text("x,c\n1,0.1\n3,0.1\n").units(Kinds("real"));
  CHECK(units.encode(tensor({3, 0.1}, {1, 2})).values() == Values{1, 0});
  CHECK(units.decode(tensor({1, 5}, {1, 2})).values<float>() == std::vector{3.0F, 0.1F});
  CHECK_REFUSED(load_text("time\n1700000001\n1700000003\n").units(), "column \"time\" varies by only 1");
}

TEST_CASE("text that a spreadsheet would run stays text") {
  CHECK(csv_cell("=1+1") == "\"'=1+1\"");
  CHECK(csv_cell("@a\"b") == "\"'@a\"\"b\"");
  CHECK(csv_cell("-1.5") == "-1.5");
}

TEST_CASE("random numbers and text survive any mix of spellings") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const char delimiter = ",;\t|"[random() % 4];
    const bool comma = random() % 2 == 0;
    const std::string end = std::array{"\n", "\r\n", "\n\n"}[random() % 3];
    const size_t columns = 1 + random() % 4;
    std::string text = (random() % 2 == 0 ? "A title" + end : "") + "id";
    for (size_t column = 0; column < columns; ++column) text += fmt::format("{}c{}", delimiter, column);
    Values values;
    std::vector<std::string> ids;
    for (size_t rows = 2 + random() % 5; rows > 0; --rows) {
      ids.push_back(std::string("a") + ",;\"\n\t x"[random() % 7] + "b");
      text += end + csv_cell(ids.back());
      for (size_t column = 0; column < columns; ++column) {
        values.push_back((static_cast<double>(random() % 2'000'000) - 1e6) / 100);
        std::string cell = fmt::format("{:.2f}", values.back());
        if (comma) std::ranges::replace(cell, '.', ',');
        text += delimiter + (delimiter == ',' || random() % 2 == 0 ? '"' + cell + '"' : cell);
      }
    }
    CAPTURE(text);
    const Table table = parse_table(text, {.ignore = "id"});
    REQUIRE(table.values == values);
    REQUIRE(table.columns[0].text == ids);
  }
}

}  // namespace
}  // namespace lehr::testing
