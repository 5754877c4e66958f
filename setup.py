"""Builds every Cython module under ext/, which is installed as `fastmr._ext`."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SANITIZE = []
if os.environ.get("FASTMR_SANITIZE"):
    SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DFM_SANITIZED"]
if os.environ.get("FASTMR_SANITIZE") == "fuzz":  # for Clang; atheris lacks the two C++ checks
    SANITIZE += ["-fsanitize=fuzzer-no-link", "-fno-sanitize=function,vptr"]
# Exact float sums need each operation rounded as written, so none may be fused.
FLAGS = ["-ffp-contract=off", *SANITIZE, *(["-O1", "-g1"] if SANITIZE else ["-O2", "-g0"])]
CPU_LEVELS = {"baseline": []}
if platform.machine() == "x86_64":
    CPU_LEVELS |= {"v3": ["-march=x86-64-v3"], "v4": ["-march=x86-64-v4"]}
# The Makefile builds in place, and only what changed; pip's editable install would redo it all.
SOURCES = [] if os.environ.get("FASTMR_PREBUILT") else sorted(Path("ext").rglob("*.pyx"))
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
    "autotestdict": False,
    "binding": False,
}


def dotted(path: Path) -> str:
    return ".".join(["fastmr", "_ext", *path.with_suffix("").parts[1:]])


def extension(name: str, source: Path, flags: list[str]) -> Extension:
    is_cpp = "# distutils: language = c++" in source.read_text(encoding="utf-8")
    return Extension(
        name,
        [str(source)],
        include_dirs=["ext"],
        extra_compile_args=[*FLAGS, *flags, "-std=c++23" if is_cpp else "-std=c23"],
        extra_link_args=SANITIZE,
    )


def extensions(source: Path) -> list[Extension]:
    """One module for a source, or one per CPU level for a `*_simd.pyx`."""
    if not source.stem.endswith("_simd"):
        return [extension(dotted(source), source, [])]
    modules = []
    for level, flags in CPU_LEVELS.items():
        copy = Path("build/levels", f"{source.stem}_{level}.pyx")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.write_bytes(source.read_bytes())
        modules.append(extension(f"{dotted(source)}_{level}", copy, flags))
    return modules


def packages(folder: str) -> list[Path]:
    found = (init.parent for init in Path(folder).rglob("__init__.py"))
    return sorted(package for package in found if "_ext" not in package.parts)


if __name__ == "__main__":  # cythonize's worker processes import this file
    # Cython and mypy know nothing of package_dir: they find `fastmr._ext` through this link.
    if not Path("fastmr/_ext").is_symlink():
        Path("fastmr/_ext").symlink_to("../ext")

    setup(
        packages=[
            *(".".join(path.parts) for path in packages("fastmr")),
            *map(dotted, packages("ext")),
        ],
        package_dir={"fastmr": "fastmr", "fastmr._ext": "ext"},
        package_data={"": ["*.pxd", "*.pyi", "*.h", "py.typed"]},
        include_package_data=False,
        ext_modules=cythonize(
            [module for source in SOURCES for module in extensions(source)],
            build_dir="build/generated",
            compiler_directives=DIRECTIVES,
            nthreads=os.cpu_count() or 1,
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
