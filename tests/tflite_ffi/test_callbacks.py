import gc
import threading
import traceback
import tracemalloc
import weakref

import pytest

from toolkit import folder_of, python


@pytest.fixture
def m(boxes):
    return boxes


def handler():
    """Return a function that nothing else refers to, and a weak reference to it."""

    def is_large(value):
        return value > 5

    return is_large, weakref.ref(is_large)


def test_every_way_to_make_and_call_one(m):
    @m.step
    def decorated(value):
        return value

    class Subclassed(m.step):
        def __init__(self, offset):
            self.offset = offset

        def call(self, value):
            return value + self.offset

    assert decorated.call(1) is decorated(1) is m.step.cast(decorated.address).call(1) is m.FAILED
    assert (m.now(decorated, 3), m.now(Subclassed(10), 3), m.now(lambda value: 7, 1)) == (2, 12, 7)
    assert m.plan(run=Subclassed(4)).run.call(1) == 5
    assert m.visit(lambda point: point.x + point.y) == 2.5
    with pytest.raises(TypeError, match="signatures differ"):
        m.text_length(decorated, 0)
    with pytest.raises(ValueError, match="NULL"):
        m.step.cast(0)(1)


@pytest.mark.parametrize("how", ["directly", "in a record"])
def test_without_a_word_from_the_preset_it_lives_for_good(m, how):
    function, alive = handler()
    m.remember(function) if how == "directly" else m.remember_plan(m.plan(run=function))
    del function
    gc.collect()
    assert (alive() is not None, m.recall(9)) == (True, 1)


def test_with_an_owner_it_lives_until_replaced_or_freed(m):
    box, (first, first_alive), (second, second_alive), (third, third_alive) = (
        m.box_new("a"),
        handler(),
        handler(),
        handler(),
    )
    m.box_on(box, first)
    m.box_on(box, second)
    m.box_follow(box, m.plan(run=third))
    del first, second, third
    gc.collect()
    assert (first_alive(), m.box_run(box, 9)) == (None, 1)
    box.close()
    gc.collect()
    assert (second_alive(), third_alive()) == (None, None)


def test_one_that_is_only_for_the_call_is_let_go(m):
    function, alive = handler()
    m.now(function, 1)
    del function
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt, SystemExit])
def test_an_exception_gives_c_the_error_value_and_is_raised_again(m, error):
    def fail(value):
        raise error(value)

    m.last_status = m.OK
    with pytest.raises(error) as raised:
        m.now(fail, 1)
    assert m.last_status == m.FAILED
    assert traceback.extract_tb(raised.tb)[-1].name == "fail"
    with pytest.raises(error):
        m.point_x(lambda: fail(0))
    assert (m.last_status, m.now(lambda value: m.OK, 1)) == (-1, m.OK)


def test_the_first_exception_goes_to_the_call_that_led_to_it(m):
    inner = []

    def step(value):
        inner.append(m.now(lambda _: 5, 1))
        raise ValueError(value)

    with pytest.raises(ValueError, match="0"):
        m.now(step, 3)
    assert inner == [5, 5, 5]
    with pytest.raises(TypeError, match="the result of step: expected an integer, not NoneType"):
        m.now(lambda value: None, 1)


def test_exceptions_stay_on_their_thread(m):
    barrier, caught = threading.Barrier(4), {}

    def work(number):
        def step(value):
            barrier.wait()
            return 1 // (number % 2)

        try:
            caught[number] = m.now(step, 2)
        except ZeroDivisionError:
            caught[number] = "raised"

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert caught == {0: "raised", 1: 1, 2: "raised", 3: 1}


def test_on_a_thread_of_cs_own_it_is_reported(m, monkeypatch):
    reported = []
    monkeypatch.setattr(threading, "excepthook", reported.append)
    assert m.on_thread(lambda value: 1 // 0) == m.FAILED
    assert reported[0].exc_type is ZeroDivisionError


def test_ctrl_c_while_c_runs_is_not_lost_at_the_next_callback(m):
    code = f"""
        import signal, {m.__name__} as m
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            m.after_signal(lambda value: m.OK)
        except KeyboardInterrupt:
            print("interrupted", m.last_status)
    """
    assert python(code, folder_of(m).parent) == "interrupted 1\n"


def test_brief_results_are_valid_and_do_not_leak(m):
    make, find = m.Make_int(lambda value: f"{value:0500}"), m.Point_Find(lambda: m.point(x=3))
    assert m.text_length(lambda value: None, 0) == -1
    tracemalloc.start()
    sizes = []
    for _ in range(2):
        assert all(
            (m.text_length(make, value), m.point_x(find)) == (500, 3) for value in range(1000)
        )
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


def test_a_va_list_can_be_formatted_during_its_callback(m):
    texts, lists = [], []

    def report(template, arguments):
        texts.extend([arguments.format(template), arguments.format("%d")])
        lists.append(arguments)

    m.say(report, "%d %s %.1f", 7, "x" * 5000, 2.5)
    assert texts == [f"7 {'x' * 5000} 2.5", "7"]
    with pytest.raises(m.ClosedError):
        lists[0].format("%d")


def test_any_signal_handler_may_raise_on_the_way_into_a_callback(m):
    code = f"""
        import signal, sys, {m.__name__} as m
        step = m.step(lambda value: m.OK)
        signal.signal(signal.SIGINT, lambda *_: (m.now(step, 1), sys.exit(3)))
        try:
            m.after_signal(step)
        except SystemExit:
            print(m.last_status, int(m.now(step, 1)))
    """
    assert python(code, folder_of(m).parent) == "1 0\n"
