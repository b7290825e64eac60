"""View model in, text out. The only importer of Jinja."""

from __future__ import annotations

import functools
from typing import Any

import jinja2

from ..support import paths
from ..support.markdown import code, prose
from .lowering import view
from .lowering.python_text import literal
from .output import MARKER

_PACKAGE_TEMPLATES = (
    "module.py",
    "module.pyi",
    "__init__.py",
    "__init__.pyi",
    "bindings.py",
    "layouts.py",
    "names.py",
    "REPORT.md",
)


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
    environment.filters.update(literal=literal, code=code, prose=prose)
    environment.globals["marker"] = MARKER
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def warm_up() -> None:
    """Compile the package's templates, which can be done while the headers are being parsed."""
    for name in _PACKAGE_TEMPLATES:
        _environment().get_template(f"package/{name}.j2")


def render_package(package: view.Package) -> dict[str, str]:
    def file(template: str, **values: Any) -> str:
        return render(f"package/{template}", package=package, helpers=package.helpers, **values)

    files = {name: file(name) for name in ("__init__.py", "__init__.pyi", "REPORT.md")}
    files["py.typed"] = f"# {MARKER}\n"
    for name in ("bindings", "layouts", "names", *["releases"] * bool(package.tables)):
        files[f"{package.support[name]}.py"] = file(f"{name}.py")
    for module in package.modules:
        for suffix in ("py", "pyi"):
            files[f"{module.name}.{suffix}"] = file(f"module.{suffix}", module=module)
    return files
