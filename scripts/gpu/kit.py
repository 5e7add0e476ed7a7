"""The programs that the stages run, built beforehand so that they can be carried to a GPU."""

from __future__ import annotations

import hashlib
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GPU_TESTS = "tests/cuda/tenfold_cuda_tests"
CPU_TESTS = "tests/tenfold_tests"
EXTENSION = "python/_core.*.so"
EMULATOR = "tests/cuda/libtenfold_cuda_emulator.so"
COMPILED = ("CMakeLists.txt", "*.cmake", "*.h", "*.cc", "*.cu")


def fingerprint() -> str:
    """Of all that is compiled. A carried tree has no history, and its files have new dates."""
    folders = [ROOT / name for name in ("cmake", "include", "python", "src", "tests")]
    files = [file for folder in folders for name in COMPILED for file in folder.rglob(name)]
    digest = hashlib.sha256()
    for file in sorted([ROOT / "CMakeLists.txt", *files]):
        digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Kit:
    folder: Path

    @property
    def archive(self) -> Path:
        return self.folder / "programs.tar.gz"

    @property
    def emulator(self) -> Path | None:
        link = self.folder / Path(EMULATOR).name
        return link.resolve() if link.exists() else None

    def gather(self, build: Path) -> None:
        """Takes whichever of the programs that build has."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(self.archive, "w:gz", compresslevel=1) as archive:
            for pattern, folder in [(GPU_TESTS, ""), (CPU_TESTS, ""), (EXTENSION, "tenfold/")]:
                for program in build.glob(pattern):
                    archive.add(program, folder + program.name)
        link = self.folder / Path(EMULATOR).name
        link.unlink(missing_ok=True)
        if (build / EMULATOR).exists():  # the programs look for it where it was built
            link.symlink_to((build / EMULATOR).resolve())
        (self.folder / "sources.sha256").write_text(fingerprint())

    def why_unusable(self) -> str | None:
        stamp = self.folder / "sources.sha256"
        if not stamp.exists():
            return f"there are no programs in {self.folder}"
        if stamp.read_text() != fingerprint():
            return f"the sources have changed since {self.folder} was built"
        return None

    def unpack(self, into: Path) -> None:
        """The programs, and the checkout's Python package around the extension."""
        skipped = shutil.ignore_patterns("*.so", "__pycache__")
        shutil.copytree(ROOT / "python/tenfold", into / "tenfold", ignore=skipped)
        subprocess.run(["tar", "-xf", self.archive, "--no-same-owner", "-C", into], check=True)


if __name__ == "__main__":
    source, target = sys.argv[1:]
    Kit(Path(target)).gather(Path(source))
