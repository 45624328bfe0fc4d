"""Every code sample in the manual: C++ and CMake must be in a tested example, and the rest is run."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy
from PIL import Image

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# The samples run as written, but for a moment only.
SHORTER = {
    "train": {"--steps": "2", "--preview": "0"},
    "sample": {"--steps": "2", "-n": "3"},
    "inpaint": {"--steps": "2"},
    "eval": {"--steps": "2", "-n": "4", "--ais-steps": "2"},
}


def samples(language, pages=PAGES):
    return [
        block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
    ]


def make_inputs(folder):
    random = numpy.random.default_rng(0)
    for name, side, count in (
        ("photos", 48, 4),
        ("noisy", 48, 2),
        ("garments/a", 28, 2),
        ("garments/b", 28, 2),
    ):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(random.integers(0, 256, (side, side), numpy.uint8)).save(
                folder / name / f"{number}.png"
            )
    Image.fromarray(random.integers(0, 256, (48, 48, 3), numpy.uint8)).save(folder / "photo.jpg")
    Image.fromarray(numpy.eye(48, dtype=bool)).save(folder / "mask.png")
    numpy.save(folder / "images.npy", random.random((4, 28, 28)))
    rows = (
        f"p{i},{random.normal()},{random.normal()},{random.normal()},{int(i % 9 == 0)}\n" for i in range(40)
    )
    (folder / "patients.csv").write_text("id,age,pulse,weight,diagnosis\n" + "".join(rows))


def shortened(words):
    command = words[words.index("lehr") + 1] if "lehr" in words else "train"
    for flag, value in SHORTER.get(command, {}).items():
        if flag in words[words.index(command) if command in words else 0 :]:
            words[len(words) - words[::-1].index(flag)] = value
        else:
            words += [flag, value]
    return words


class Samples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        make_inputs(self.folder)

    def run_here(self, words):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{shlex.join(words)}\n{done.stderr}")

    def test_cpp_and_cmake_are_from_the_examples(self):
        files = (path for path in (ROOT / "docs/examples").rglob("*") if path.is_file())
        examples = "".join("".join(path.read_text() for path in files).split())
        self.assertTrue(samples("cpp"))
        for block in samples("cpp") + samples("cmake"):
            self.assertTrue("".join(block.split()) in examples, block)

    def test_commands_run(self):
        # These need a GPU, a cluster or hours, or are the commands that run the tests.
        elsewhere = re.compile(
            r"cuda|lehr-gpu|srun|^\./run|lehr bench" + ("" if os.environ["HAS_MPI"] else "|mpirun")
        )
        for page in PAGES:
            self.setUp()
            for line in "".join(samples("sh", [page])).splitlines():
                words = shlex.split(line.replace("build/bin/", ""), comments=True)
                if words and not elsewhere.search(line):
                    with self.subTest(page=page.name):
                        self.run_here(shortened(words))

    def test_recipes_train(self):
        for block in samples("toml"):
            (self.folder / "recipe.toml").write_text(block)
            self.run_here(shortened(["lehr", "train", "recipe.toml"]))

    def test_python_runs(self):
        self.run_here(shortened(["lehr", "train", "quick"]))
        self.assertTrue(samples("python"))
        for block in samples("python"):
            self.run_here([sys.executable, "-c", block])

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                    anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)


class Layout(unittest.TestCase):
    ROOMS = (
        ("programs",),
        ("cli",),
        ("run",),
        ("eval",),
        ("apply",),
        ("recipes",),
        ("data", "objectives", "optim"),
    )

    def test_includes_point_down_and_only_the_front_end_names_flags(self):
        floor = {room: number for number, rooms in enumerate(self.ROOMS) for room in rooms}
        for path in [*(ROOT / "train").glob("*/**/*.[ch]*"), *(ROOT / "models").rglob("*.cpp")]:
            own = floor.get(path.relative_to(ROOT).parts[1], len(self.ROOMS))
            text = path.read_text()
            for room in re.findall(r"#include <lehr/train/(\w+)/", text):
                self.assertGreaterEqual(floor[room], own, f"{path} includes {room}")
            if own > floor["cli"]:
                self.assertNotRegex(text, r'"[^"\n]*(?<!-)--[a-z]|fmt::print\(|std::cerr', path)


if __name__ == "__main__":
    unittest.main()
