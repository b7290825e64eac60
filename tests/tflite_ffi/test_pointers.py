import array
import copy
import ctypes
import gc
import weakref

import numpy as np
import pytest

import tensorflowlite as tfl
from tensorflowlite import BytePointer, ClosedError, FloatPointer, IntPointer, Pointer, PointerScope
from tensorflowlite import TfLiteQuantizationParams as Params
from toolkit import bind, python


def test_records_are_ctypes_structures_and_pointers():
    record = Params(scale=0.5)
    assert isinstance(record, ctypes.Structure)
    assert isinstance(record, Pointer)
    assert issubclass(tfl.TfLitePtrUnion, ctypes.Union)
    assert (record.scale, record.zero_point, Params.sizeof(), Params.offsetof("zero_point")) == (
        0.5,
        0,
        8,
        4,
    )
    assert (
        repr(record)
        == f"<TfLiteQuantizationParams at {ctypes.addressof(record):#x}: scale=0.5, zero_point=0>"
    )
    assert copy.copy(record).scale == 0.5


def test_a_misspelt_field_raises():
    for misspell in (
        lambda: Params(scael=1),
        lambda: Params().scael,
        lambda: setattr(Params(), "scael", 1),
    ):
        with pytest.raises(AttributeError, match="scael"):
            misspell()


def test_fields_are_read_through_the_position():
    records = Params.array(3)
    for index, record in enumerate(records):
        record.zero_point = index * 10
    assert records.position(1) is records
    assert (records.zero_point, records[1].zero_point, records.getPointer(1).zero_point) == (
        10,
        20,
        20,
    )
    assert (records.position, records.limit(), records.capacity, len(records)) == (1, 3, 3, 2)
    assert records.address == ctypes.addressof(records)
    assert records.position(0).zero_point == 0
    for outside in (
        lambda: records[3],
        lambda: records[-1],
        lambda: records.getPointer(3),
        lambda: records.position(4),
        lambda: records.limit(4),
        lambda: records.position(3).scale,
        lambda: Params.array(0).scale,
    ):
        with pytest.raises(IndexError):
            outside()


def test_a_cast_is_a_view_that_keeps_its_source_alive():
    source = np.arange(4, dtype=np.int32)
    alive, view = weakref.ref(source), Params.cast(source)
    del source
    assert (len(view), view[1].zero_point, alive() is not None) == (2, 3, True)
    assert view == Params.cast(view.address) == Pointer(view)
    assert view != IntPointer.cast(view)
    assert len({view, Params.cast(view)}) == 1
    with pytest.raises(TypeError, match="unknown"):
        len(Params.cast(view.address))
    with pytest.raises(TypeError, match="read-only"):
        Params.cast(bytes(8)).scale = 1
    with pytest.raises(ValueError, match="NULL"):
        _ = Params.cast(0).scale
    del view
    assert alive() is None


def test_put_fill_zero_and_buffers():
    numbers = IntPointer(4).put([1, 2]).put(3, 9)
    assert numbers.asBuffer().tolist() == list(numbers) == [1, 2, 0, 9]
    assert list(IntPointer(4).position(1).put(numbers.limit(2)).position(0)) == [0, 1, 2, 0]
    assert (numbers.fill(255)[1], numbers.zero()[1], numbers.limit(4)[3]) == (-1, 0, 9)
    assert Params().put(Params(zero_point=3)).zero_point == 3
    assert (bytes(BytePointer("hé")), BytePointer(8).putString("ab").getString()) == (
        "hé".encode(),
        "ab",
    )
    with pytest.raises(IndexError):
        IntPointer(1).put(numbers)
    with pytest.raises(TypeError):
        FloatPointer(4).put(numbers)
    with pytest.raises(OverflowError):
        numbers[0] = 2**32


def test_numpy_in_both_directions_without_a_copy():
    values = np.zeros((2, 2), np.float32)
    FloatPointer(values)[3] = 5
    pointer = FloatPointer(6, alignment=256)
    view = pointer.asNumpy((2, 3))
    np.asarray(pointer)[5] = 7
    assert (values[1, 1], pointer[5], view.ctypes.data % 256) == (5, 7, 0)
    pointer.close()
    assert view[1, 2] == 7
    with pytest.raises(TypeError, match="32-bit float"):
        IntPointer(values)
    assert (
        python(
            "import sys, tensorflowlite as t; t.IntPointer(2).asBuffer(); "
            "print('numpy' in sys.modules)"
        )
        == "False\n"
    )


def test_closing_ends_every_view():
    with tfl.TfLiteTensor() as tensor:
        inner, cast = tensor.params, IntPointer.cast(tensor)
    for use in (
        lambda: tensor.bytes,
        lambda: inner.scale,
        lambda: cast[0],
        lambda: tfl.TfLiteTensorByteSize(tensor),
    ):
        with pytest.raises(ClosedError):
            use()
    tensor.close()
    assert (tensor.isNull(), tensor.address, repr(tensor)) == (True, 0, "<TfLiteTensor, closed>")


def test_reference_counts_scopes_and_totals():
    gc.collect()
    before = Pointer.totalBytes(), Pointer.totalCount()
    with PointerScope() as scope:
        short, retained = IntPointer(10), IntPointer(1).retainReference()
        with PointerScope(FloatPointer):
            outer, inner = IntPointer(1), FloatPointer(1)
        assert (bool(outer), bool(inner), short.referenceCount()) == (True, False, 1)
        assert (Pointer.totalBytes() - before[0], Pointer.totalCount() - before[1]) == (48, 3)
        assert PointerScope.getInnerScope() is scope
    assert (bool(short), retained.releaseReference(), Pointer(short.address).referenceCount()) == (
        False,
        True,
        -1,
    )
    with PointerScope() as scope:
        extended = IntPointer(1)
        scope.extend()
    assert extended
    extended.retainReference().deallocate()
    IntPointer(100)
    assert (Pointer.totalBytes(), Pointer.totalCount()) == before


def test_detaching_releases_and_set_null_does_not():
    with PointerScope() as scope:
        detached, nulled = IntPointer(1), IntPointer([7])
        view = IntPointer(nulled)
        scope.detach(detached)
        nulled.setNull()
        assert (detached.isNull(), nulled.isNull()) == (True, True)
    assert view[0] == 7


def test_a_custom_deallocator_runs_once():
    freed = []

    def free(view):
        freed.append(view.address)
        Pointer.free(view)

    closed, collected, kept = (
        IntPointer.cast(Pointer.malloc(8)).deallocator(free) for _ in range(3)
    )
    addresses = [closed.address, collected.address]
    closed.close()
    closed.deallocate()
    kept.deallocate(False)
    del collected, kept
    assert freed == addresses


def test_the_malloc_family():
    memory = Pointer.realloc(Pointer.memset(Pointer.calloc(2, 2), 7, 2), 8)
    assert Pointer.memcmp(memory, b"\7\7\0\0", 4) == 0
    assert Pointer.memchr(Pointer.memcpy(memory, b"abc", 3), ord("c"), 8) == memory.address + 2
    with pytest.raises(IndexError):
        Pointer.memmove(memory, bytes(9), 9)
    with pytest.raises(TypeError, match="malloc"):
        Pointer.free(IntPointer(1))
    Pointer.free(memory)
    assert memory.isNull()
    assert (
        Pointer.formatBytes(204800),
        Pointer.parseBytes("2k"),
        Pointer.parseBytes("50%", 8),
    ) == ("200K", 2048, 4)
    assert 0 < Pointer.physicalBytes() < Pointer.totalPhysicalBytes()


def test_flexible_arrays_know_their_length():
    for dims in (
        tfl.TfLiteIntArrayCreate(3),
        tfl.TfLiteIntArray(size=3),
        tfl.TfLiteIntArray(data=[0, 0, 0]),
    ):
        dims.data = [4, 5]
        dims.data[2] = 6
        assert tfl.TfLiteIntArrayEqualsArray(dims, 3, [4, 5, 6])
        with pytest.raises(IndexError):
            dims.data[3]


def test_what_a_pointer_field_points_to_stays_alive_until_it_is_replaced():
    values = np.ones(4, np.float32)
    alive, tensor = weakref.ref(values), tfl.TfLiteTensor(name="made " + "here")
    tensor.data = tfl.TfLitePtrUnion(f=values)
    del values
    gc.collect()
    assert (list(tensor.data.f), tensor.name, tensor.dims) == ([1, 1, 1, 1], b"made here", None)
    tensor.data.f = None
    assert alive() is None


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(
        tmp_path_factory.mktemp("arguments"),
        """
        struct a { int x; }; struct b { int x; };
        int record(struct a *); int reads(const int *); int writes(int *); int any(void *);
        int length(const char *); long long wide(long long); unsigned char narrow(unsigned char);
        """,
        """
        int record(struct a *p) { return p ? p->x : -1; } int reads(const int *p) { return *p; }
        int writes(int *p) { return ++*p; } int any(void *p) { return *(int *)p; }
        int length(const char *s) { return __builtin_strlen(s); }
        long long wide(long long x) { return x; }
        unsigned char narrow(unsigned char x) { return x; }
        """,
    )


def test_what_pointer_parameters_take(m):
    record, several = m.a(x=7), (m.a * 2)(m.a(x=7))
    for value in (
        record,
        ctypes.byref(record),
        ctypes.pointer(record),
        ctypes.c_void_p(record.address),
        Pointer(record),
        several,
        several[0],
    ):
        assert m.record(value) == m.any(value) == 7
    assert (m.record(None), m.record(m.a.array(2).position(1).put(record))) == (-1, 7)
    for value in (
        IntPointer([1]),
        np.ones(1, np.int32),
        array.array("i", [1]),
        ctypes.c_int(1),
        (ctypes.c_int * 1)(1),
    ):
        assert (m.writes(value), m.reads(value)) == (2, 2)
    assert (m.reads([3]), m.reads(np.frombuffer(b"\4\0\0\0", np.int32))) == (3, 4)
    assert [
        m.length(each) for each in ("é", b"abc", BytePointer("ab"), memoryview(b"abcdef")[:4])
    ] == [2, 3, 2, 4]
    assert (m.wide(-(2**62)), m.wide(np.int8(3)), m.narrow(255)) == (-(2**62), 3, 255)


def test_what_they_refuse(m):
    wrong = {
        m.record: [
            m.b(),
            ctypes.byref(m.b()),
            ctypes.pointer(m.b()),
            1234,
            "text",
            IntPointer(1),
            bytearray(4),
        ],
        m.writes: [
            np.ones(1),
            np.ones(1, np.uint32),
            np.ones(1, ">i4"),
            np.ones(4, np.int32)[::2],
            np.frombuffer(bytes(4), np.int32),
            FloatPointer(1),
            ctypes.byref(ctypes.c_short()),
            [1],
        ],
        m.any: [b"read-only", "text", 1.5, np.array([None])],
        m.wide: [1.5, "1", None, Pointer()],
    }
    for function, values in wrong.items():
        for value in values:
            with pytest.raises(TypeError, match=rf"{function.__name__}\(\) argument 1"):
                function(value)
    with pytest.raises(OverflowError):
        m.narrow(256)


def test_a_size_of_gibibytes_is_not_cut_to_an_int():
    # A copy of all of it would take seconds, so the limit makes that fail. Two bytes would fit.
    code = """
        import mmap, resource, tensorflowlite as t
        memory = mmap.mmap(-1, 2**32 + 2)
        memory[-1] = 7
        pointer = t.BytePointer.cast(memory)
        print(len(pointer.asByteBuffer()) - 2**32, pointer.asByteBuffer()[-1])
        resource.setrlimit(resource.RLIMIT_AS, (2**32 + 2**31, -1))
        try:
            bytes(pointer)
        except MemoryError:
            print("asked for all")
    """
    assert python(code) == "2 7\nasked for all\n"


def test_records_that_stand_for_each_other_are_equal_at_one_address():
    opaque = tfl.TfLiteOpaqueDelegateStruct.cast(4096)
    assert tfl.TfLiteTensor(delegate=opaque).delegate == opaque == tfl.TfLiteDelegate.cast(4096)
    assert opaque != tfl.TfLiteModel.cast(4096)


def test_a_refusal_says_what_to_pass():
    with pytest.raises(TypeError, match=r"PointerPointer\(1\), and read its get\(TfLiteIntArray\)"):
        tfl.TfLiteOpaqueContextGetExecutionPlan(tfl.TfLiteOpaqueContext(64), tfl.TfLiteIntArray())
