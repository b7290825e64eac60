"""View model in, text out. The only importer of Jinja."""

from __future__ import annotations

import contextlib
import functools
import sys
import zlib
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from ..support import paths
from ..support.markdown import code, prose
from .lowering import view
from .lowering.python_text import literal
from .output import MARKER


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Spares compiling the templates on each run, where there is a folder to write to.

    Jinja notices a changed template itself. A cached file's name has what else its code depends
    on: the versions of Python and Jinja, and a checksum of this module, which has the settings.
    """

    def __init__(self) -> None:
        settings = zlib.crc32(Path(__file__).read_bytes())
        name = f"%s.{sys.implementation.cache_tag}.{jinja2.__version__}.{settings:x}"
        super().__init__(str(paths.compiled_templates()), name)

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(Exception):  # a damaged file is compiled anew
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(paths.TEMPLATES),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    with contextlib.suppress(RuntimeError):  # the user has no home folder
        environment.bytecode_cache = _Bytecode()
    environment.filters.update(literal=literal, code=code, prose=prose)
    environment.globals["marker"] = MARKER
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def warm_up() -> None:
    """Load the package's templates, which can be done while the headers are being parsed."""
    for file in paths.TEMPLATES.glob("package/*.j2"):
        _environment().get_template(f"package/{file.name}")


def render_package(package: view.Package) -> dict[str, str]:
    def file(template: str, **values: Any) -> str:
        return render(f"package/{template}", package=package, helpers=package.helpers, **values)

    files = {name: file(name) for name in ("__init__.py", "__init__.pyi", "REPORT.md")}
    files["py.typed"] = f"# {MARKER}\n"
    for name in ("bindings", "layouts", "names", *(["releases"] if package.tables else [])):
        files[f"{package.support[name]}.py"] = file(f"{name}.py")
    if package.objects:
        files[f"{package.objects.name}.py"] = file("objects.py")
        files[f"{package.support['raw']}.pyi"] = file("raw.pyi")
    for module in package.modules:
        for suffix in ("py", "pyi"):
            files[f"{module.name}.{suffix}"] = file(f"module.{suffix}", module=module)
    return files
