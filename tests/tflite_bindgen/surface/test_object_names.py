"""The names in `objects`, read from packages that are generated for small headers."""

import importlib
import inspect
import random
import re
import sys

import pytest

from toolkit import ROOT, bind, bindgen, folder_of, report_of, run

PRESET = """
    format = 2
    [types]
    "lib_list, lib_list_item, const char*".nullable = false
    "int*, lib_list**" = { direction = "out", nullable = false, extent = "one" }
    lib_list.frees_with = "lib_list_free"
    [objects]
    prefix = "lib_"
"""
TYPES = """
    typedef struct lib_list lib_list;
    typedef struct lib_list_item lib_list_item;
    void lib_list_free(lib_list *l);
    void lib_open_list(const char *path, lib_list **made);
    void lib_list_item_get_x(lib_list_item *item, int *x);
"""
NAMES = {
    "lib_list *lib_list_create(void)": "List.create()",
    "lib_list *lib_sorted_list_create_v2(int n)": "List.create_sorted_v2()",
    "lib_list *lib_list_copy(const lib_list *l)": "List.copy()",
    "int lib_list_get_depth(lib_list *l)": "List.depth",
    "void lib_get_list_HTTPPort(lib_list *l, int *port)": "List.http_port",
    "int lib_list_width(const lib_list *l)": "List.width",
    "int lib_list_is_empty(lib_list *l)": "List.is_empty",
    "int lib_list_pop(lib_list *l)": "List.pop()",
    "int lib_list_print(const lib_list *l)": "List.print()",
    "int lib_list_get_key(lib_list *l, const char *name)": "List.get_key()",
    "int lib_list_entry_count(lib_list *l)": "List.entry_count",
    "int lib_list_get_entry(lib_list *l, int i)": "List.get_entry() List.entries",
    "int lib_list_get_entry_age(lib_list *l, int entry_index)": (
        "List.get_entry_age() List.entry_ages"
    ),
    "int lib_list_get_entry_byte(lib_list *l, int offset)": "List.get_entry_byte()",
    "void lib_list_item_move(lib_list *l, lib_list_item *item)": "ListItem.move()",
    "void lib_resize_list(int size, lib_list *l)": "List.resize()",
    "int lib_list_get_num_nodes(lib_list *l)": "List.num_nodes",
    "int lib_list_get_node_at(lib_list *l, int i)": "List.get_node_at() List.nodes",
    "int lib_option_get(int n)": "get_option()",
    "int lib_version(void)": "version()",
}


def objects_of(folder, declarations, preset=PRESET, source=None):
    package = bind(folder, TYPES + "".join(f"{each};\n" for each in declarations), source, preset)
    return package, importlib.import_module(f"{package.__name__}.objects")


def names_in(objects):
    """Return, by C function, how it is spelled: with brackets unless it is a property."""
    found = {}
    spaces = {f"{name}.": vars(getattr(objects, name)) for name in objects.__all__}
    for path, space in {**spaces, "": {e: getattr(objects, e) for e in objects.__all__}}.items():
        for name, member in space.items():
            is_member = not name.startswith("_") and not isinstance(member, type)
            if is_member and (c_name := re.search(r"(lib_\w+)(\(|``, for)", member.__doc__ or "")):
                spelled = path + name + ("" if isinstance(member, property) else "()")
                found[c_name[1]] = f"{found.get(c_name[1], '')} {spelled}".strip()
    return found


def c_name(declaration):
    return re.search(r"(\w+)\(", declaration)[1]


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_in_any_order(tmp_path, seed):
    found = names_in(objects_of(tmp_path, random.Random(seed).sample(list(NAMES), len(NAMES)))[1])
    assert {each: found[c_name(each)] for each in NAMES} == NAMES


@pytest.mark.parametrize("half", [0, 1])
def test_what_a_later_release_adds_changes_no_name(tmp_path, half):
    earlier = list(NAMES)[half::2]
    found = names_in(objects_of(tmp_path, earlier)[1])
    for each in earlier:
        assert set(found[c_name(each)].split()) <= set(NAMES[each].split())


def test_without_a_prefix_the_class_keeps_it(tmp_path):
    found = names_in(objects_of(tmp_path, NAMES, PRESET.partition("[objects]")[0])[1])
    assert (found["lib_open_list"], found["lib_version"]) == ("LibList.open()", "lib_version()")
    assert found["lib_option_get"] == "lib_option_get()"


def test_a_parameter_loses_the_letters_that_tell_its_type(tmp_path):
    declaration = "void lib_f(const char *zName, float zOffset, int pH, int *pWidth, int *zDepth)"
    objects = objects_of(tmp_path, [declaration])[1]
    assert list(inspect.signature(objects.f).parameters) == ["name", "z_offset", "p_h"]
    assert objects.FResult._fields == ("width", "z_depth")


def test_a_clash_is_reported_and_the_preset_can_mend_it(tmp_path):
    both = ["int lib_list_size(const lib_list *l)", "int lib_list_get_size(lib_list *l)"]
    package, objects = objects_of(tmp_path, both)
    assert names_in(objects)["lib_list_get_size"] == "List.size"
    assert "| `lib_list_size` | `List.size` | `List.list_size` |" in report_of(package)
    chosen = 'names = { lib_list_size = "bytes", lib_list = "Chain" }'
    package, objects = objects_of(tmp_path, both, PRESET + chosen)
    assert names_in(objects)["lib_list_size"] == "Chain.bytes"
    assert "clash" not in report_of(package)


@pytest.mark.parametrize(
    ("said", "complaint"),
    [
        ('names = { lib_lost = "x" }', "matches nothing: [objects.names] lib_lost"),
        ('counts = { lib_open_list = "lib_lost" }', "matches nothing: [objects.counts]"),
        ('names = { lib_open_list = "a b" }', "'a b' is no public name"),
        ('names = { lib_open_list = "class" }', "'class' is no public name"),
    ],
)
def test_a_wrong_statement_is_refused(tmp_path, said, complaint):
    (tmp_path / "a.h").write_text(TYPES)
    (tmp_path / "a.toml").write_text(PRESET + said)
    done = bindgen(
        "generate", tmp_path / "a.h", "--config", tmp_path / "a.toml", "-o", tmp_path / "p"
    )
    assert (done.status, complaint in done.err) == (2, True), done.err


def test_names_that_python_has_a_use_for(tmp_path):
    words = "int str property classmethod bool float raw close class None mro 2d é"
    declarations = [
        *(f"int lib_list_get_{each}(lib_list *l)" for each in words.split()),
        *(
            f"int lib_{each}(int c, int self, int cls, int from, int _, int __x)"
            for each in words.split()
        ),
        "void lib_list_get_pair(lib_list *l, int *count, int *index, int *_1, int *result)",
        "int lib_list_get(lib_list *l)",
        "int lib_list_create(lib_list *l)",
        "typedef struct lib_status_error lib_status_error",
        "typedef struct lib_none lib_none",
        "typedef struct lib_3d lib_3d",
        "typedef struct _ _",
    ]
    functions = [each for each in declarations if "(" in each]
    source = "".join(f"{each} {{ return {'' if 'pair' in each else 7}; }}" for each in functions)
    source += "void lib_open_list(const char *p, lib_list **l) { *l = (lib_list *)8; }"
    source += "void lib_list_free(lib_list *l) {}"
    package, objects = objects_of(tmp_path, declarations, source=source)
    with objects.List.open("") as made:
        assert (made.int, made.property, made.class_, made.list_get_close) == (7, 7, 7, 7)
        assert (made.pair, objects.int(1, 2, 3, 4, 5, 6)) == ((0, 0, 0, 0), 7)
    assert issubclass(objects.StatusError, Exception)
    assert set(map(c_name, functions)) <= names_in(objects).keys()
    (tmp_path / "user.py").write_text(
        f"from {objects.__name__} import List\n"
        "x: int = List.open('').str\ny: str = List.open('').int"
    )
    search = {"MYPYPATH": ROOT / "runtime"}
    said = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, env=search).out
    assert re.findall(r"(\w+\.pyi?:\d+): error", said) == ["user.py:3"], said
    linted = run(
        sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", folder_of(package)
    )
    assert linted.status == 0, linted.out


def test_there_is_none_without_a_preset(tmp_path):
    assert not (folder_of(bind(tmp_path, TYPES)) / "objects.py").exists()


@pytest.mark.parametrize("name", ["lib_list_destroy_v2", "lib_list_free_r"])
def test_what_may_free_an_object_behind_its_back_is_left_out(tmp_path, name):
    package, objects = objects_of(tmp_path, [f"int {name}(lib_list *l)"])
    assert name not in names_in(objects)
    assert f"`{name}` | by its name it frees l, and" in report_of(package)
