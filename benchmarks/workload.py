"""The headers that the benchmarks use, and each generator's command for them."""

import importlib.util
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from tflite_bindgen.model import ir
from tflite_bindgen.releases.catalog import Catalog, Release
from tflite_bindgen.releases.fetch import is_fetched

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))


class Headers(NamedTuple):
    entries: list[Path]
    bound: list[Path]
    """The entries and all that they include. The peers bind only the files that they are given."""
    flags: list[str]

    def ours(self, package: Path, *library: str) -> list[str | Path]:
        libraries = [f"--library={each}" for each in library]
        arguments = [*self.entries, *self.flags, *libraries, "-o", package]
        return [SCRIPTS / "tflite-bindgen", "generate", *arguments]

    def ctypesgen(self, module: Path, *library: str) -> list[str | Path]:
        libraries = [f"-l{each}" for each in library]
        return [SCRIPTS / "ctypesgen", *self.flags, *libraries, *self.bound, "-o", f"{module}.py"]

    def cffi(self, module: Path) -> list[str | Path]:
        script = Path(__file__).with_name("cffi_generator.py")
        return [sys.executable, script, f"{module}.py", *self.flags, *self.entries]

    def ctypeslib2(self, module: Path, *library: str) -> list[str | Path]:
        # PyPI's libclang has no stddef.h of its own.
        of_gcc = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
        flags = " ".join([*self.flags, f"-isystem{of_gcc}"])
        umbrella = module.with_suffix(".h")
        umbrella.write_text("".join(f'#include "{each}"\n' for each in self.entries))
        options = [f"--clang-args={flags}", "-i", "-k", "cdefmstu", *(f"-l{e}" for e in library)]
        home = ROOT / "build" / "ctypeslib2"
        native = next(
            Path(importlib.util.find_spec("clang").origin).parent.glob("native/libclang*")
        )
        environment = ["env", f"PYTHONPATH={home}", f"CLANG_LIBRARY_PATH={native}"]
        return [*environment, home / "bin" / "clang2py", *options, umbrella, "-o", f"{module}.py"]


def newest_fetched() -> Release:
    fetched = [release for release in Catalog().all() if is_fetched(release)]
    return fetched[-1] if fetched else sys.exit("no release is fetched; run: tflite-bindgen fetch")


def headers_of(release: Release) -> Headers:
    api, top = next(iter(release.recording().values())), release.include_dir
    entries = [top / each for each in release.pin.entries]
    bound = list(dict.fromkeys([*entries, *(top / each.path for each in api.headers)]))
    preset = Catalog().preset
    folders = [f"-I{each}" for each in (top, preset.stand_ins) if each]
    return Headers(entries, bound, [*folders, *(f"-D{each}" for each in preset.defines)])


def multiplied(release: Release, copies: int, folder: Path) -> Headers:
    """Write copies of a release's headers, each with names and folders of its own."""
    api, original = next(iter(release.recording().values())), headers_of(release)
    names = {ir.bare_name(each.name) for each in api.declarations if each.header in _paths(api)}
    names |= {m.name for each in api.declarations for m in getattr(each, "members", ())}
    entries = []
    for copy in range(copies):
        for path in _paths(api):
            text = (release.include_dir / path).read_text(encoding="utf-8")
            guards = set(re.findall(r"#ifndef (\w+_H_*)\n", text))
            text = re.sub(r"\w+", _renamer(names | guards, copy), text)
            target = folder / f"copy{copy}" / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(
                text.replace('#include "', f'#include "copy{copy}/'), encoding="utf-8"
            )
        entries += [folder / f"copy{copy}" / each for each in release.pin.entries]
    return Headers(entries, entries, [f"-I{folder}", *original.flags[1:]])


def _paths(api: ir.Api) -> set[str]:
    return {each.path for each in api.headers}


def _renamer(names: set[str], copy: int):
    def rename(word):
        # In the middle, so that the names that macros paste together differ too.
        if "TfLite" in word[0]:
            return word[0].replace("TfLite", f"TfLite{copy}")
        return f"{word[0]}_{copy}" if word[0] in names else word[0]

    return rename
