"""Packages that commit 24fe493 generated, on today's runtime. Only what users can see is tested."""

import gc
import hashlib
import weakref

import pytest

import tflite_ffi as ffi
from toolkit import DATA, ROOT, gcc, google, load_package, model, need, python, run, snapshot

RELEASED = "24fe493"
KEPT = DATA / "released"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("kept") / "depot_native" / "libdepot.so"
    path.parent.mkdir()
    (path.parent / "__init__.py").touch()
    gcc("-shared", "-fPIC", KEPT / "depot.c", "-o", path)
    return path


@pytest.fixture
def m(library):
    package = load_package(KEPT / "depot")
    package.load(library)
    gc.collect()
    package.depot_freed = 0
    return package


def adder(amount):
    """Return a callback, and a function that says whether anything still holds it."""

    def add(value):
        return value + amount

    reference = weakref.ref(add)

    def is_held():
        gc.collect()
        return reference() is not None

    return add, is_held


def fail(*_):
    raise KeyError("from Python")


def test_the_kept_package_was_not_regenerated():
    files = repr(sorted(snapshot(KEPT / "depot").items()))
    assert hashlib.sha256(files.encode()).hexdigest()[:16] == "7b08fdc745327272"


def test_the_library_is_found_in_a_package_or_by_the_environment(library):
    code = "import depot; print(depot.load().version, depot.depot_limit)"
    assert python(code, KEPT, library.parents[1]) == "1.2.3 12\n"
    assert python(code, KEPT, DEPOT_LIBRARY=library) == "1.2.3 12\n"
    with pytest.raises(AssertionError, match=r"(?s)LibraryNotFoundError.*Compile depot\.c"):
        python(code, KEPT)


def test_every_name_resolves(m):
    assert {"point", "Visitor", "PointerScope", "IntPointer"} <= set(dir(m))
    assert all(getattr(m, name) is not None for name in m.__all__)
    assert m.load(m.load().path, use=False).bind(m.depot_side)(True) == 1


def test_constants_enums_and_aliases(m):
    assert (m.DEPOT_SLOTS, m.DEPOT_RATE, m.DEPOT_NAME, m.LOOSE) == (2, 0.5, b"depot", 9)
    assert m.depot_is_nowhere(m.DEPOT_NOWHERE)
    assert m.depot_side(False) is m.BELOW is m.side.BELOW
    assert (m.BELOW, m.place, m.depot_total("i", 3)) == (-1, m.point, 3)
    assert m.depot_mix(-1, 65535, -(2**40), 2**41, 3, 4) == 2**40 + 65541.5


def test_this_targets_branch_is_taken(m):
    assert (m.DEPOT_SEPARATOR, m.native(descriptor=3).sizeof()) == (ord("/"), 4)
    assert not hasattr(m, "depot_on_windows")


def test_what_is_skipped_or_missing_says_so(m):
    for name in ("DEPOT_TWICE", "depot_inline", "depot_hidden", "depot_complex"):
        with pytest.raises(ffi.SkippedError, match=name):
            getattr(m, name)()
    with pytest.raises(ffi.SkippedError):
        m.odd().unbound  # noqa: B018
    with pytest.raises(ffi.MissingSymbolError):
        m.depot_missing()


def test_variables_and_labels(m):
    assert (m.depot_motto, list(m.depot_table)) == (b"keep", [1, 2, 3])
    m.depot_labelled_count, m.depot_table[0] = 30, 5
    assert m.depot_labelled() == 35
    with pytest.raises(AttributeError):
        m.depot_limit = 1


def test_records_and_passing_by_value(m):
    swapped = m.point_swap(m.point(x=1, y=2))
    assert (swapped.x, swapped.y) == (2, 1)
    assert m.number_negate(m.number(whole=4)).whole == -4
    assert m.flags_sum(m.flags(low=7, high=-16, nested=15)) == 6
    assert (m.tight_value(m.tight(value=77)), m.tight.sizeof()) == (77, 5)
    assert m.odd_sum(m.odd(lambda_=1, grid=[[0, 0, 0], [0, 0, 8]])) == 9
    assert m.roomy().address % 16 == 0
    with pytest.raises(TypeError, match="by value"):
        m.roomy_value(m.roomy())


def test_varargs(m):
    lines = []
    assert m.depot_sum("id", 2, 0.25) == 2.25
    assert m.depot_summer().call("ii", 2, 3) == 5
    m.depot_log(lambda text, values: lines.append(values.format(text)), "%s %d", "bay", 4)
    assert lines == ["bay 4"]


def test_lengths_binary_and_accepts(m):
    row = m.row(cells=[1, 2, 3])
    assert (row.count, m.row_sum(row)) == (3, 6)
    with pytest.raises(IndexError):
        row.cells[3]
    blob = m.blob(bytes=b"a\0bc", label="text", marks=m.IntPointer([4, 5, 6, 7]), size=3)
    assert (list(blob.bytes), blob.label, list(blob.marks)) == ([97, 0, 98], b"text", [4, 5, 6])
    assert m.base_id(m.derived(id=6)) == 6
    with pytest.raises(TypeError):
        m.base_id(m.point())


def test_callback_classes(m):
    class Triple(m.step):
        def call(self, value):
            return 3 * value

    hooks = m.hooks(check=m.hooks.Check_int(lambda _: m.DEPOT_OK), next=Triple())
    assert (m.hooks_run(hooks, 5), m.depot_doubler().call(4)) == (15, 8)


def test_sized_and_rename(m):
    chunks = []
    assert m.depot_each(m.Visitor(lambda chunk, size: chunks.append(list(chunk)) or size)) == 3
    assert chunks == [[97, 0, 98]]
    assert m.depot_last_byte(b"a\0bc", 3) == 98


def test_error_and_errors(m):
    for call, given in [
        (lambda: m.depot_each(fail), -7),
        (lambda: m.depot_ask(fail), -5),
        (lambda: m.hooks_run(m.hooks(check=fail), 0), m.DEPOT_FAILED),
    ]:
        with pytest.raises(KeyError, match="from Python"):
            call()
        assert m.depot_last_answer == given


def test_frees_with_frees_once(m):
    crate = m.crate_new(1)
    m.crate_free(crate)
    crate.close()
    assert m.depot_freed == 1
    with m.depot_describe(8) as text:
        assert text.getString() == "#8"
    m.crate_new(2)
    gc.collect()
    assert m.depot_freed == 3


def test_keeps(m):
    seed, crate = m.IntPointer([41]), m.crate_new(1)
    with m.depot_new(seed) as depot:
        m.depot_attach(depot, crate)
        seed.close()
        crate.close()
        assert (m.depot_seed(depot), m.depot_freed) == (41, 0)
    assert m.depot_freed == 2


def test_a_record_that_is_returned_keeps(m):
    add, is_held = adder(1)
    hooks = m.hooks_with(add)
    del add
    assert is_held()
    assert hooks.next.call(1) == 2
    del hooks
    assert not is_held()


def test_view_of(m):
    origin = m.depot_origin(m.depot_new(None))
    gc.collect()
    assert (origin.y, m.depot_freed) == (7, 0)
    with m.depot_new(None) as depot:
        origin = m.depot_origin(depot)
    with pytest.raises(ffi.ClosedError):
        origin.y  # noqa: B018


def test_an_opaque_handle_is_filled_in(m):
    with m.depot_new(None) as depot:
        m.depot_find(found := m.depot())
        assert found == depot


def test_replaces(m):
    depot, held = m.depot_new(None), []
    for slot in (None, None, 0, 1, 0):
        add, is_held = adder(len(held))
        held.append(is_held)
        if slot is None:
            m.depot_set_step(depot, add)
        else:
            m.depot_set_slot(depot, slot, add)
    del add
    assert [is_held() for is_held in held] == [False, True, False, True, True]
    assert m.depot_advance(depot, 10) == 11
    assert [m.depot_run_slot(depot, slot, 10) for slot in (0, 1)] == [14, 13]


def test_copies(m):
    add, is_held = adder(2)
    with m.depot_new(None) as depot:
        with m.hooks(check=lambda _: m.DEPOT_OK, next=add) as hooks:
            m.depot_set_hooks(depot, hooks)
        del add, hooks
        assert is_held()
        assert m.depot_run_hooks(depot, 1) == 3
    assert not is_held()


def test_a_callback_lives_for_good_unless_it_is_during_call(m):
    (brief, brief_is_held), (lasting, lasting_is_held) = adder(1), adder(2)
    assert m.hooks_run(m.hooks(check=lambda _: m.DEPOT_OK, next=brief), 1) == 2
    m.depot_remember(lasting)
    del brief, lasting
    assert (brief_is_held(), lasting_is_held(), m.depot_recall(1)) == (False, True, 3)


def test_takes(m):
    with m.crate_new(5) as crate:
        assert m.depot_consume(crate) == 5
        with pytest.raises(ffi.ClosedError):
            m.depot_consume(crate)
    assert m.depot_freed == 1


def test_index_below_needs_and_needs_callbacks(m):
    with m.depot_new(None) as depot:
        for slot in (-1, 2):
            with pytest.raises(IndexError):
                m.depot_run_slot(depot, slot, 0)
        with pytest.raises(ValueError, match="depot_step"):
            m.depot_advance(depot, 0)
        with pytest.raises(ValueError, match="check"):
            m.depot_set_hooks(depot, m.hooks(next=abs))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Return a folder with that commit's `tensorflowlite` and its examples."""
    git, folder = [need("git"), "-C", ROOT], tmp_path_factory.mktemp("released")
    found = run(*git, "rev-parse", "--quiet", "--verify", f"{RELEASED}^{{commit}}")
    if found.status == 1 or not (ROOT / ".git").exists():
        pytest.skip(f"this checkout's history lacks commit {RELEASED}")
    archive = folder / "released.tar"
    for command in (
        [*git, "archive", "-o", archive, RELEASED, "generated/tensorflowlite", "examples"],
        ["tar", "-xf", archive, "-C", folder, "--strip-components=1"],
    ):
        done = run(*command)
        assert done.status == 0, done.err
    return folder


def with_released(folder, code):
    first = f"import tensorflowlite; assert tensorflowlite.__file__.startswith({str(folder)!r})\n"
    return python(first + code, folder)


def test_the_released_tensorflowlite_runs_a_model_as_todays_does(released):
    path = str(model("face_detection_short_range"))
    code = (
        f"import run_model; print([(n, v.shape, v.tolist()) for n, v in run_model.run({path!r})])"
    )
    printed = with_released(released, code)
    assert "(1, 896, 16)" in printed
    assert printed == python(code)


def test_the_released_tensorflowlite_runs_an_operator_and_a_delegate(released):
    google()  # the released examples build their models with its schema
    code = "import runpy; runpy.run_module({!r}, run_name='__main__')".format
    assert with_released(released, code("custom_operator")) == "[2.5, 5.0, 7.5, 10.0]\n"
    assert with_released(released, code("buffer_delegate")) == (
        "freed 7\n[2.0, 4.0, 6.0, 8.0]\nfreed 8\n"
    )
