"""Create a conda-forge environment with py-rattler, for machines that have no conda of any kind."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(prefix: Path, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]).read_text().splitlines()))
