import gc
import threading
import weakref

import numpy as np
import pytest


@pytest.fixture
def m(boxes):
    gc.collect()
    boxes.freed = 0
    return boxes


def test_a_handle_is_freed_once_whichever_way_it_goes(m):
    with m.box_new("a") as first:
        pass
    m.box_free(first)
    second = m.box_new("b")
    assert m.box_free(second) == 2
    second.close()
    m.box_free(second)
    third = m.box_new("c")
    m.box_free(m.box.cast(third.address))
    third.close()
    m.box_new("d")
    assert m.freed == 4
    for closed in (first, second, third):
        with pytest.raises(m.ClosedError):
            m.box_name(closed)


def test_a_borrowed_buffer_outlives_its_borrower_and_no_more(m):
    name = np.frombuffer(b"name\0", np.uint8).copy()
    alive, box = weakref.ref(name), m.box_new(name)
    del name
    assert (m.box_name(box), alive() is not None) == (b"name", True)
    box.close()
    assert alive() is None


def test_a_borrowed_handle_is_freed_after_its_borrower(m):
    outer = m.box_new("outer" * 2)
    inner = m.box_in(outer)
    outer.close()
    assert (m.freed, m.box_name(inner)) == (0, b"outerouter")
    inner.close()
    assert m.freed == 2


def test_a_view_keeps_its_parent_and_ends_with_it(m):
    point = m.box_point(m.box_new("a"))
    point.close()
    assert (m.freed, point.x) == (0, 0)
    box = m.box_new("b")
    points = [m.box_point(box) for _ in range(300)][::7]
    box.close()
    for point in points:
        with pytest.raises(m.ClosedError):
            point.x = 1


def test_what_c_takes_over_is_not_freed_again_and_keeps_its_callbacks(m):
    box, other = m.box_new("a"), m.box_new("b")
    m.box_on(other, lambda value: value > 5)
    m.box_swallow(box, other)
    m.box_free(other)
    with pytest.raises(m.ClosedError, match="taken over by box_swallow"):
        m.box_name(other)
    del other
    assert (m.freed, m.box_run(box, 9)) == (0, 1)


def test_c_may_not_free_pythons_memory(m):
    for call in (m.box_free, lambda fake: m.box_swallow(m.box_new("a"), fake)):
        with pytest.raises(TypeError, match="allocate"):
            call(m.box.cast(bytearray(64)))


def test_a_cycle_through_a_callback_is_collected_in_order(m):
    seen = []

    class Holder:
        def __init__(self):
            self.outer = m.box_new("outer")
            self.inner = m.box_in(self.outer)
            m.box_on(self.inner, lambda value: self.note("inner"))
            m.box_on(self.outer, lambda value: self.note("outer"))

        def note(self, name):
            seen.append(name)
            return 0

    Holder()
    gc.collect()
    assert (seen, m.freed) == (["inner", "outer"], 2)


def test_a_handle_cannot_be_closed_during_a_call_on_it(m):
    box = m.box_new("a")
    m.box_on(box, lambda value: value < 0 or box.close())
    with pytest.raises(RuntimeError, match=r"cannot close a box during box_run\(\)"):
        m.box_run(box, 0)
    assert m.box_name(box) == b"a"


def test_nor_during_a_call_on_another_thread(m):
    box, inside, done = m.box_new("a"), threading.Event(), threading.Event()
    m.box_on(box, lambda value: value < 0 or inside.set() or done.wait())
    thread = threading.Thread(target=m.box_run, args=[box, 0])
    thread.start()
    inside.wait()
    with pytest.raises(RuntimeError, match="during box_run"):
        m.box_free(box)
    done.set()
    thread.join()
    assert m.box_free(box) == 1


def test_a_record_keeps_its_class_whatever_its_state(m):
    box, points = m.box_new("a"), m.point.array(2)
    states = [m.point.cast(0), m.point.cast(bytes(16)), points.position(1), m.box_point(box)]
    box.close()
    assert ({type(each) for each in states}, type(box)) == ({m.point}, m.box)
