"""The package's stubs, generated and read back, so that the reference shows what they say."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ..emit.lowering import Options, lower
from ..emit.render import render_package
from ..surface.objects.layer import ObjectLayer
from ..surface.surface import Surface
from .python_source import Definition, definitions, signature


class Stubs:
    def __init__(
        self, surfaces: Sequence[Surface], layer: ObjectLayer | None, package: str
    ) -> None:
        # A stub shows each name as on its first target. More targets matter only for further names.
        bound = {
            frozenset((each.name, surface.refusal(each)) for each in surface.api.declarations)
            for surface in surfaces
        }
        shown = {e.api.target: e for e in (surfaces if len(bound) > 1 else surfaces[:1])}
        self.package = lower(shown, (), None, layer, surfaces[0].preset, Options(package, ""))
        files = render_package(self.package._replace(objects=None))
        self._defined: dict[str, Definition] = {}
        for module in self.package.modules:
            self._add("", ast.parse(files[f"{module.name}.pyi"]).body)

    def _add(self, scope: str, body: list[ast.stmt]) -> None:
        for name, each in definitions(body).items():
            self._defined[scope + name] = each
            if isinstance(each.nodes[0], ast.ClassDef):
                self._add(f"{scope}{name}.", each.nodes[0].body)

    def text(self, path: str) -> str:
        """Return the stub's line or signature for a name or `Class.member`, if it has one."""
        if path not in self._defined:
            return ""
        node = self._defined[path].nodes[0]
        return signature(node) if isinstance(node, ast.FunctionDef) else ast.unparse(node)

    def __contains__(self, path: str) -> bool:
        return path in self._defined

    def is_function(self, name: str) -> bool:
        return name in self._defined and isinstance(self._defined[name].nodes[0], ast.FunctionDef)

    def parameters(self, path: str) -> list[str]:
        node = self._defined[path].nodes[0]
        assert isinstance(node, ast.FunctionDef)
        return [each.arg for each in node.args.posonlyargs]
