"""What `objects` makes of each kind of parameter and result, on a small library."""

import array
import copy
import gc
import importlib
import pickle
import threading
from collections.abc import Sequence

import pytest

from toolkit import DATA, gcc, generate, python, report_of


@pytest.fixture(scope="module", params=[(), ("--standalone",)], ids=["shared", "standalone"])
def raw(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    gcc("-shared", "-fPIC", DATA / "shelf.c", "-o", folder / "libshelf.so")
    options = "--config", DATA / "shelf.toml", "--library", folder / "libshelf.so"
    return generate(folder, DATA / "shelf.h", *options, *request.param)


@pytest.fixture(scope="module")
def objects(raw):
    return importlib.import_module(f"{raw.__name__}.objects")


@pytest.fixture
def case(objects):
    with objects.Case.create("tall") as made:
        made.add_book("Odes", [3, 4, 5])
        made.add_book("Blank", [])
        yield made


def test_a_count_and_a_getter_are_a_sequence(case):
    books = case.books
    assert isinstance(books, Sequence)
    assert [each.title for each in books] == ["Odes", "Blank"]
    assert (len(books), books[-1], books[::-1]) == (2, case.get_book(1), list(reversed(books)))
    assert books.index(case.find_book("Blank")) == 1
    for index in (2, -3, 2**70):
        with pytest.raises(IndexError):
            books[index]
    with pytest.raises(TypeError):
        books[0] = books[1]


def test_out_parameters_are_results(raw, case):
    odes, blank = case.books
    assert (odes.ends.first, odes.ends, blank.ends) == (3, (3, 5), (0, 0))
    assert (odes.size.width, odes.size.height, odes.corners.tolist()) == (3, 20, [7, 8])
    odes.set_genre(raw.SHELF_PROSE)
    assert odes.genre is raw.SHELF_PROSE
    assert case.find_book("Epics") is None


def test_what_c_reads_and_updates(objects, case):
    odes, blank = case.books
    assert (objects.double(21), odes.next(), blank.next(), odes.title) == (42, blank, None, "Odes")
    buffer = bytearray(3)
    assert (odes.copy_title(buffer), buffer) == (3, b"Ode")


def test_a_pointer_and_its_count_are_one_argument(objects, case):
    assert objects.dot(range(3), array.array("i", [4, 5, 6])) == 17
    assert (objects.dot([], ()), objects.count_pages(case.books)) == (0, 3)
    with pytest.raises(ValueError, match="right has 1 elements, and the one before it 2"):
        objects.dot([1, 2], [3])
    for wrong in (b"1234", "1234", 5, {1}, iter([1]), array.array("f", [1]), [1.5], [case]):
        with pytest.raises(TypeError, match="ShelfDot"):
            objects.dot(wrong, [1])


def test_counted_memory_is_a_view_that_keeps_its_owner(objects):
    case, living = objects.Case.create(""), objects.living()
    case.add_book("Odes", [3, 4])
    case.add_book("Blank", [])
    pages, empty = (each.pages for each in case.books)
    case.close()
    assert (pages.tolist(), pages.readonly, len(empty)) == ([3, 4], True, 0)
    assert objects.living() == living
    del pages
    assert objects.living() == living - 1


def test_a_child_keeps_its_parent_and_is_closed_with_it(raw, objects):
    case, living = objects.Case.create(""), objects.living()
    case.add_book("Odes", [])
    book = case.books[0]
    del case
    gc.collect()
    book.close()  # a part is not the caller's to free
    assert (book.title, objects.living()) == ("Odes", living)
    del book
    assert objects.living() == living - 1
    with objects.Case.create("") as case:
        case.add_book("Odes", [])
        book = case.books[0]
    with pytest.raises(raw.ClosedError):
        _ = book.title
    assert (repr(book), objects.living()) == ("<Book, closed>", living - 1)


def test_a_failure_is_a_status_error(raw, objects, case):
    with pytest.raises(objects.StatusError, match="Genre failed with SHELF_NO_SUCH") as caught:
        hasattr(case.books[0], "genre")
    assert (caught.value.status, caught.value.function) == (raw.SHELF_NO_SUCH, "ShelfGetBookGenre")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    for make in (objects.Case.create_of_nothing, lambda: objects.Marks.create(-1)):
        with pytest.raises(objects.StatusError, match="gave NULL") as caught:
            make()
        assert caught.value.status is None


def test_text_is_whole_or_refused(objects):
    assert objects.Case.create("né").name == "né"
    assert objects.Case.create(objects.Case.create(b"\xff").name).name == "\udcff"
    with pytest.raises(ValueError, match="null character"):
        objects.Case.create("cut\0short")


def test_objects_and_handles_stand_for_each_other(raw, objects, case):
    handle, living = raw.ShelfCase(), objects.living()
    raw.ShelfCreateCase("raw", handle)
    wrapped = objects.Case(handle)
    assert (wrapped.name, raw.ShelfGetCaseName(case), wrapped.raw) == ("raw", b"tall", handle)
    assert len({wrapped, objects.Case(handle), case, objects.Case(case.raw)}) == 2
    assert raw.ShelfCountPages(list(case.books), 2) == 3
    raw.ShelfDestroyCase(wrapped)
    wrapped.close()
    assert (objects.living(), bool(handle)) == (living, False)
    assert objects.Case.create("at the same address") != wrapped
    with pytest.raises(TypeError, match="wraps a ShelfCaseT, not Book"):
        objects.Case(case.books[0])
    with pytest.raises(ValueError, match="NULL"):
        objects.Case(raw.ShelfCase())
    with pytest.raises(TypeError, match="ShelfGetCaseName"):
        raw.ShelfGetCaseName(case.books[0])


def test_an_object_is_neither_copied_nor_given_attributes(case):
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(case)
    for name in ("name", "nmae", "raw"):
        with pytest.raises(AttributeError):
            setattr(case, name, "short")


def test_a_record_that_ends_in_numbers_is_indexed(objects):
    marks = objects.Marks.create(3)
    marks[:2], marks[-1] = (1, 2), 0.5
    assert (list(marks), marks.sum, repr(marks)) == ([1, 2, 0.5], 3.5, "<Marks [1.0, 2.0, 0.5]>")
    with pytest.raises(IndexError):
        marks[3] = 1


def test_a_callback_gets_objects_and_fails_by_raising(raw, objects, case):
    seen = []
    case.visit(lambda book, pages: seen.append((book, pages)))
    assert [(book, pages.tolist()) for book, pages in seen] == [
        (case.books[0], [3, 4, 5]),
        (case.books[1], []),
    ]
    with pytest.raises(ZeroDivisionError):
        case.visit(lambda book, pages: seen.append(None) or 1 / 0)
    assert len(seen) == 3
    with pytest.raises(objects.StatusError, match="SHELF_NO_SUCH"):
        case.visit(lambda book, pages: raw.SHELF_NO_SUCH)
    case.read(objects.make_reader(visit=lambda *given: seen.append(given)))
    assert seen[-1] == (case.books[0], "Odes")


def test_a_raw_callback_stays_raw(raw, case):
    seen = []
    case.visit(raw.Visit_ShelfBook_ShortPointer_long(lambda *given: seen.append(given) or 0))
    assert (type(seen[0][0]), seen[0][2]) == (raw.ShelfBook, 3)


def test_threads_do_not_share_a_result(objects):
    wrong = []

    def ask(pages):
        case = objects.Case.create("")
        case.add_book(str(pages), pages)
        book = case.books[0]
        wrong.extend(1 for _ in range(2000) if (book.ends, book.title) != (pages, str(pages)))

    threads = [threading.Thread(target=ask, args=[(each, -each)]) for each in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


def test_it_is_readable_at_the_prompt(raw, case):
    assert repr(case) == "<Case name='tall' num_books=2>"
    assert "ShelfGetCaseName" in type(case).name.__doc__
    assert "ShelfDestroyCase" in type(case).__doc__


def test_the_report_has_what_is_left_out(raw, objects):
    rows = report_of(raw).partition("leaves out")[2].split("\n\n")[1].splitlines()[2:]
    reason = "its contract has open questions: unknown (extent, direction, NULL)"
    assert (rows, hasattr(objects, "guess")) == ([f"| `ShelfGuess` | {reason} |"], False)


def test_the_raw_package_does_not_import_it(raw):
    program = f"""
        import sys
        from {raw.__name__} import *
        print([each for each in sys.modules if "objects" in each])
    """
    assert python(program, *raw.__path__, f"{raw.__path__[0]}/..") == "[]\n"


def test_a_raw_pointer_reads_as_the_enum_that_c_last_wrote(raw, case):
    case.books[0].set_genre(raw.SHELF_PROSE)
    for number in (raw.IntPointer(1), raw.UIntPointer(1)):
        for _ in range(2):  # the second call of each takes the quick path
            raw.ShelfGetBookGenre(case.books[0], number)
            assert number[0] is raw.SHELF_PROSE
            assert repr(number).endswith("[SHELF_PROSE]>")
            raw.ShelfGetNumCaseBooks(case, number)
            assert (type(number[0]), number[0]) == (int, 2)
