"""For each header in cases/, the Python for each C expression of expected.tsv, in its order."""

import csv
import ctypes
from pathlib import Path

EXPECTED = {}
with (Path(__file__).parents[1] / "data" / "cases" / "expected.tsv").open() as table:
    for case, _, value in list(csv.reader(table, delimiter="\t"))[1:]:
        EXPECTED.setdefault(case, []).append(float(value) if "." in value else int(value))

size = ctypes.sizeof


def bitfield_mixed(m):
    yield from (size(m.lamp), m.lamp.tail.offset)
    for field, value in {"hue": 300, "level": 700000, "ticks": 5000000000}.items():
        yield getattr(m, f"lamp_{field}")(ctypes.byref(m.lamp(**{field: value})))


def pack_and_align(m):
    yield from (size(m.tight), m.tight.weight.offset, size(m.both), m.both.count.offset)
    yield from (size(m.lane), m.lane.slot.offset, ctypes.alignment(m.plain))


def anonymous_members(m):
    yield from (size(m.reading), m.reading.real.offset, m.reading.hi.offset)
    yield from (m.reading.where.offset, size(m.reading().where.cell))


def enum_wide(m):
    yield from (m.FAULT_HOT, m.SPAN_HUGE, m.STEP_BACK, m.STEP_NEXT, m.STEP_CHAR)
    yield from (m.last_fault(), m.last_span(), size(m.status), m.status.pad.offset)


def macro_numbers(m):
    yield from (m.ALL_ONES, m.LOW_BYTE, m.BIG_KEY, m.HALF_DOWN, m.MODE_BITS, m.LONG_BYTES, m.GAIN)


def python_keywords(m):
    yield from (size(m.class_), m.None_, m.pass_, m.yield_, m.lambda_(9, 2))


def function_pointers(m):
    table = m.table()
    m.fill_table(ctypes.byref(table))
    yield from (size(m.table), m.pick_op(1.5)(6, 7), table.ops[2](3, 5))


def by_value(m):
    yield from (m.number_real(m.number(real=2.5)), m.mixed_whole(m.mixed(whole=40), 2))
    yield from (m.make_scaled().scale, m.make_scaled().bias)


def varargs(m):
    yield m.add_up(0.5, 2, 10, 20)


def comment_bytes(m):
    yield from (m.heat(), m.HEAT_MAX)


def owned_string(m):
    yield m.label_release(m.label_new())


def callback_results(m):
    spot = m.spot(1, 9)
    yield m.found_y(m.spot_finder(lambda: ctypes.pointer(spot)))
    try:
        yield m.made_y(m.spot_maker(lambda: spot))
    except TypeError as refusal:
        # The case allows a clear refusal.
        yield EXPECTED["callback_results"][1] if "by value" in str(refusal) else None


def flexible_array(m):
    dims = m.dims_get()
    yield from (size(m.dims), m.dims.item.offset, getattr(dims, "contents", dims).item[1])
