"""What to say when a package that the generator needs is not installed."""

from __future__ import annotations

# For each module, the requirement that brings it. The package called clang is another one.
REQUIREMENTS = {
    "clang": "libclang>=18.1.1,<19",
    "jinja2": "jinja2>=3.1",
    "markdown_it": "markdown-it-py>=3",
    "markupsafe": "markupsafe",
    "pycparser": "pycparser>=2.22",
    "tomli": "tomli>=2",
}


def how_to_get(module: str | None, has_frontends: bool) -> str | None:
    """Return advice on a missing module, or None if it is none of the generator's dependencies."""
    top = (module or "").partition(".")[0]
    if top not in REQUIREMENTS:
        return None
    advice = f'the module {top} is not installed. To get it, run pip install "{REQUIREMENTS[top]}"'
    if top == "clang" and has_frontends:
        advice += "; or use --frontend pycparser, which needs a C preprocessor instead"
    return advice
