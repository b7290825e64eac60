"""Reads the pages of a reference site."""

import ast
import functools
import html
import json
import posixpath
import re

from toolkit import bindgen


@functools.cache
def markup(file):
    return file.read_text(encoding="utf-8")


def text_of(markup):
    spaced = re.sub(r"</(td|th|dt)>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def read(site, name):
    return text_of(markup(site / f"{name}.html").partition("<main")[2])


def signatures(file):
    found = re.findall(r'<pre class="signature">(.*?)</pre>', markup(file), re.DOTALL)
    return [ast.parse(html.unescape(re.sub("<[^>]*>", "", e)) + ": ...").body[0] for e in found]


def search_entries(folder):
    script = markup(folder / "search.js")
    return json.loads(script.partition("const ENTRIES = ")[2].partition(";\n")[0])


def assert_links_hold(site):
    files = {path.relative_to(site).as_posix(): path for path in site.rglob("*.*")}
    assert len({name.lower() for name in files}) == len(files)
    ids, links = {}, set()
    for name, path in files.items():
        found = []
        if path.suffix == ".html":
            ids[name] = re.findall(r' id="([^"]*)"', markup(path))
            assert len(set(ids[name])) == len(ids[name]), name
            found = re.findall(r' (?:href|src)="([^"]*)"', markup(path))
        elif path.name == "search.js":
            found = [href for _, _, href in search_entries(path.parent)]
        folder = name[: -len(path.name)]
        links |= {name + each if each[0] == "#" else folder + each for each in found}
    for link in (each for each in links if "https://" not in each):
        file, _, anchor = posixpath.normpath(link).partition("#")
        assert file in files, link
        assert not anchor or anchor in ids[file], link


def shown_in(page, anchor):
    return markup(page).partition(f'<tbody id="{anchor}">')[2].partition("</tbody>")[0]


def site_of(folder, header, *arguments):
    (folder / "api.h").write_text(header)
    done = bindgen("reference", folder / "api.h", *arguments, "-o", folder / "site")
    assert done.status == 0, done.err
    assert_links_hold(folder / "site")
    return folder / "site"
