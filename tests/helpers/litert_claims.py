"""What the litert preset claims, as programs that a wrong claim would crash.

tests/litert_c/test_libraries.py runs each `check_*` in a process of its own, on each library.
"""

import ctypes
import gc
import itertools
import os
import re
import tempfile
import weakref
from pathlib import Path

import numpy as np
import pytest

import heap
import litert_c as lrt
import litert_pairs
import tiny_models
from litert_calls import buffers, check, cpu_options, floats, get, quiet_environment
from litert_world import setters
from sweeper import parameters
from tflite_ffi import ClosedError

OK, HOST = lrt.kLiteRtStatusOk, lrt.kLiteRtTensorBufferTypeHostMemory
MODEL = Path(os.environ["MODEL"])


class Session:
    def __init__(self, data=None, options=None, env=None):
        self.env, self.options = env or quiet_environment(), options or cpu_options()
        data = MODEL.read_bytes() if data is None else data
        self.model = get(
            lrt.LiteRtModel, lrt.LiteRtCreateModelFromBuffer, self.env, data, len(data)
        )
        self.compiled = get(
            lrt.LiteRtCompiledModel,
            lrt.LiteRtCreateCompiledModel,
            self.env,
            self.model,
            self.options,
        )
        self.signature = get(lrt.LiteRtSignature, lrt.LiteRtGetModelSignature, self.model, 0)
        self.inputs, self.outputs = self.buffers("Input"), self.buffers("Output")
        if not env:
            floats(self.inputs[0])[:] = 0.5

    def buffers(self, side):
        names = (
            f"NumSignature{side}s",
            f"Signature{side}TensorByIndex",
            f"CompiledModel{side}BufferRequirements",
        )
        functions = [getattr(lrt, f"LiteRtGet{name}") for name in names]
        return list(buffers(self.env, self.compiled, self.signature, *functions))

    def run(self):
        check(
            lrt.LiteRtRunCompiledModel(
                self.compiled, 0, 1, self.inputs, len(self.outputs), self.outputs
            )
        )
        return floats(self.outputs[0]).copy()


def vector(count):
    layout = lrt.LiteRtLayout(rank=1)
    layout.dimensions[0] = count
    return lrt.LiteRtRankedTensorType(element_type=lrt.kLiteRtElementTypeFloat32, layout=layout)


def aligned(count):
    memory = np.zeros(count + 16, np.float32)
    return memory, memory[-memory.ctypes.data % 64 // 4 :][:count]


def node(name, freed):
    create = lrt.LiteRtCreateOpaqueOptions
    return get(lrt.LiteRtOpaqueOptions, create, name, b"a = 1", lambda _: freed.append(name))


def read(function, *arguments):
    """Return the bytes that a function gives through a pointer and a size."""
    stored = lrt.PointerPointer(1)
    check(function(*arguments, stored, ctypes.c_size_t()))
    return stored.get(lrt.BytePointer)


def weights_in(model):
    graph = get(lrt.LiteRtSubgraph, lrt.LiteRtGetModelSubgraph, model, 0)
    op = get(lrt.LiteRtOp, lrt.LiteRtGetSubgraphOp, graph, 0)
    return get(lrt.LiteRtTensor, lrt.LiteRtGetOpInput, op, 0)


def small_model():
    data = litert_pairs.model()
    return get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromBuffer, None, data, len(data))


def doubling(shape):
    model = tiny_models.ModelBuilder()
    x, y = (model.tensor(name, shape, shapeSignature=[-1, *shape[1:]]) for name in "xy")
    model.operator("ADD", [x, x], [y], "AddOptions")
    return model.subgraph([x], [y], "main").build()


def on_the_gpu():
    """Check what only a device has: memory that is mapped for a while, and metrics."""
    folder = lrt.LiteRtAny(lrt.kLiteRtAnyTypeString, str_value=str(Path(lrt.load().path).parent))
    option = lrt.LiteRtEnvOption(lrt.kLiteRtEnvOptionTagRuntimeLibraryDir, folder)
    env, options = get(lrt.LiteRtEnvironment, lrt.LiteRtCreateEnvironment, 1, option), cpu_options()
    check(lrt.LiteRtSetOptionsHardwareAccelerators(options, lrt.kLiteRtHwAcceleratorGpu))
    session, stored = Session(doubling([1, 8, 8, 5]), options, env), lrt.PointerPointer(1)
    (buffer,), compiled = session.inputs, session.compiled

    check(lrt.LiteRtLockTensorBuffer(buffer, stored, lrt.kLiteRtTensorBufferLockModeWrite))
    mapped = lrt.FloatPointer(stored[0])
    array = mapped.asNumpy()
    assert array.size == 8 * 8 * 5
    with pytest.raises(BufferError):
        lrt.LiteRtUnlockTensorBuffer(buffer)
    del array
    check(lrt.LiteRtUnlockTensorBuffer(buffer))
    with pytest.raises(ClosedError):
        mapped[0]

    getter = lrt.LiteRtGetCompiledModelInputBufferRequirements
    needs = get(lrt.LiteRtTensorBufferRequirements, getter, compiled, 0, 0)
    with pytest.raises(ValueError, match="env"):
        lrt.LiteRtCreateManagedTensorBufferFromRequirements(
            None, vector(4), needs, lrt.LiteRtTensorBuffer()
        )

    def collect(metrics):
        check(lrt.LiteRtCompiledModelStartMetricsCollection(compiled, 1))
        check(lrt.LiteRtCompiledModelStopMetricsCollection(compiled, metrics))
        return get(lrt.LiteRtMetric, lrt.LiteRtGetMetric, metrics, 0)

    metrics = get(lrt.LiteRtMetrics, lrt.LiteRtCreateMetrics)
    first = collect(metrics)
    name, second = first.name, collect(metrics)
    with pytest.raises(ClosedError):
        assert first.name
    del metrics
    gc.collect()
    assert second.name == name


def texts_of_options():
    """A setter closes a text if the library then has another, and not otherwise."""

    def text_of(getter, options):
        kinds = parameters(getter).values()
        stored = lrt.PointerPointer(1)
        values = {"int": 0, "const char**": stored}
        check(getter(*(values.get(repr(kind), options) for kind in kinds)))
        return stored.get(lrt.BytePointer)

    closed = 0
    for name in filter(lrt.load().exports, lrt.__all__):
        is_getter = re.match(r"Lrt\w*Get(?!Opaque)", name)
        kinds = parameters(getattr(lrt, name)).values() if is_getter else ()
        if [repr(kind) for kind in kinds].count("const char**") != 1:
            continue
        getter, (family,) = getattr(lrt, name), re.findall(r"Lrt\w+", repr(list(kinds)))
        options = litert_pairs.World(getter).builder(family)
        for setter, rest in setters(family):
            view = text_of(getter, options)
            before = view.getString()
            setter(options, *(f"{before}, again" if each == "text" else each for each in rest))
            # A new pattern changes no other, but may move them all.
            pattern = setter.__name__.partition("LrtAddGpuOptions")[2]
            moved = text_of(getter, options).getString() != before
            assert bool(view) != bool(moved or (pattern and name.endswith(pattern))), (name, setter)
            closed += not view
    return closed


def run_twice():
    """Run a model of one custom operator, after dropping all that refers to its callbacks."""

    def layouts(_, count, inputs, room, outputs):
        outputs[0] = inputs[0]
        return OK

    def run(_, count, inputs, room, outputs):
        with pytest.raises(IndexError):
            inputs[count]
        floats(outputs[0])[:] = 2 * floats(inputs[0])
        return OK

    options, add = cpu_options(), lrt.LiteRtAddCustomOpKernelOption
    kernel = lrt.LiteRtCustomOpKernel(Init=lambda *_: OK, GetOutputLayouts=layouts, Run=run)
    with pytest.raises(ValueError, match="Destroy"):
        add(options, "Twice", 1, kernel, None)
    kernel.Destroy = lambda _: OK
    check(add(options, "Twice", 1, kernel, None))
    session = Session(options=options)
    options.close()
    del kernel, layouts, run
    gc.collect()
    return session.run()


def check_any_order_of_closing_and_closing_twice():
    expected = Session().run()
    destroy = {
        "env": lrt.LiteRtDestroyEnvironment,
        "model": lrt.LiteRtDestroyModel,
        "options": lrt.LiteRtDestroyOptions,
        "compiled": lrt.LiteRtDestroyCompiledModel,
    }
    for order in itertools.permutations(destroy):
        session = Session()
        for name in order:
            for _ in range(2):
                destroy[name](getattr(session, name))
            if session.compiled:
                assert (session.run() == expected).all()
        with pytest.raises(ClosedError):
            session.run()
        with pytest.raises(ClosedError):
            lrt.LiteRtGetNumSignatureInputs(session.signature, ctypes.c_size_t())


def check_a_model_keeps_its_bytes():
    data = np.fromfile(MODEL, np.uint8)
    alive, session = weakref.ref(data), Session(data)
    del data
    session.model.close()
    assert alive() is not None
    session.compiled.close()
    assert alive() is None


def check_a_failure_owns_nothing():
    env, model = quiet_environment(), lrt.LiteRtModel()
    before = lrt.Pointer.totalCount()
    assert lrt.LiteRtCreateModelFromFile(env, "no such file", model) != OK
    assert lrt.LiteRtCreateModelFromBuffer(env, bytes(64), 64, model) != OK
    assert (bool(model), lrt.Pointer.totalCount()) == (False, before)
    with pytest.raises(ValueError, match="buffer_size asks for"):
        lrt.LiteRtCreateModelFromBuffer(env, bytes(64), 1 << 30, model)


def check_no_deleter_crashes_on_null():
    for name in dir(lrt):
        if name in ("LiteRtDestroyProfiler", "LiteRtDestroyTensorBuffer"):
            with pytest.raises(ValueError, match="NULL"):
                getattr(lrt, name)(None)
        elif name.startswith(("LiteRtDestroy", "LrtDestroy")) and lrt.load().exports(name):
            assert getattr(lrt, name)(None) is None


def check_a_part_is_not_freed_and_goes_with_its_whole():
    session, name = Session(), lrt.PointerPointer(1)
    needs = get(
        lrt.LiteRtTensorBufferRequirements,
        lrt.LiteRtGetCompiledModelInputBufferRequirements,
        session.compiled,
        0,
        0,
    )
    with pytest.raises(TypeError, match="part of another"):
        lrt.LiteRtDestroyTensorBufferRequirements(needs)
    check(
        lrt.LiteRtCompiledModelResizeInputTensorNonStrict(
            session.compiled, 0, 0, [2, 128, 128, 3], 4
        )
    )
    with pytest.raises(ClosedError, match="Resize"):
        lrt.LiteRtGetTensorBufferRequirementsBufferSize(needs, ctypes.c_size_t())
    check(lrt.LiteRtGetSignatureInputName(session.signature, 0, name))
    assert name.getString() == "input"
    session.model.close()
    with pytest.raises(ClosedError):
        name.getString()


def check_host_memory_lives_until_the_last_reference():
    (whole, memory), freed = aligned(16), []
    create = lrt.LiteRtCreateTensorBufferFromHostMemory
    buffer = get(lrt.LiteRtTensorBuffer, create, vector(16), memory, 64, lambda _: freed.append(1))
    alive = weakref.ref(whole)
    del whole, memory
    check(lrt.LiteRtDuplicateTensorBuffer(buffer))
    lrt.LiteRtDestroyTensorBuffer(buffer)
    floats(buffer)[:] = 3
    assert (alive().sum(), freed) == (48, [])
    lrt.LiteRtDestroyTensorBuffer(buffer)
    assert (alive(), freed) == (None, [1])


def check_locked_memory_knows_its_size():
    create, stored = lrt.LiteRtCreateManagedTensorBuffer, lrt.PointerPointer(1)
    buffer = get(lrt.LiteRtTensorBuffer, create, None, HOST, vector(4), 64)
    check(lrt.LiteRtLockTensorBuffer(buffer, stored, lrt.kLiteRtTensorBufferLockModeRead))
    array = lrt.FloatPointer(stored[0]).asNumpy()
    check(lrt.LiteRtUnlockTensorBuffer(buffer))  # host memory stays where it is
    assert array.size == 4
    check(lrt.LiteRtGetTensorBufferHostMemory(buffer, stored))
    assert lrt.FloatPointer(stored[0]).asNumpy().size == 16


def check_a_layout_gets_no_more_strides_than_it_holds():
    def requirements(count):
        plain, needs = (1, [HOST], 16, count, [1] * count), lrt.LiteRtTensorBufferRequirements()
        yield lambda: check(lrt.LiteRtCreateTensorBufferRequirements(*plain, needs)) or needs
        create = lrt.LiteRtCreateTensorBufferRequirementsWithAlignment
        yield lambda: check(create(*plain, 64, needs)) or needs

    room = len(lrt.LiteRtLayout().strides)
    for fits, overflows in zip(requirements(room), requirements(room + 1), strict=True):
        create = lrt.LiteRtCreateManagedTensorBufferFromRequirements
        get(lrt.LiteRtTensorBuffer, create, quiet_environment(), vector(4), fits())
        with pytest.raises(IndexError, match="num_strides"):
            overflows()


def check_only_a_device_needs_an_environment():
    data, create = MODEL.read_bytes(), lrt.LiteRtCreateManagedTensorBuffer
    get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromBuffer, None, data, len(data))
    get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromFile, None, MODEL)
    assert floats(get(lrt.LiteRtTensorBuffer, create, None, HOST, vector(4), 16)).size == 4
    get(lrt.LiteRtEvent, lrt.LiteRtCreateManagedEvent, None, lrt.LiteRtEventTypeCustom)
    with pytest.raises(ValueError, match="env"):
        create(
            None, lrt.kLiteRtTensorBufferTypeWebGpuBuffer, vector(4), 16, lrt.LiteRtTensorBuffer()
        )
    with pytest.raises(ValueError, match="env"):
        lrt.LiteRtCreateManagedEvent(None, lrt.LiteRtEventTypeOpenCl, lrt.LiteRtEvent())


def check_no_kind_of_buffer_crashes():
    env, create = quiet_environment(), lrt.LiteRtCreateManagedTensorBuffer
    made = [
        kind
        for kind in lrt.LiteRtTensorBufferType
        if create(env, kind, vector(4), 16, lrt.LiteRtTensorBuffer()) == OK
    ]
    assert lrt.kLiteRtTensorBufferTypeHostMemory in made


def check_a_list_of_opaque_options_frees_each_node_once():
    freed, head = [], lrt.LiteRtOpaqueOptions()
    for name in "abc":
        check(lrt.LiteRtAppendOpaqueOptions(head, node(name, freed)))
    gc.collect()
    second = lrt.LiteRtOpaqueOptions(head)
    check(lrt.LiteRtGetNextOpaqueOptions(second))
    check(lrt.LiteRtGetNextOpaqueOptions(last := lrt.LiteRtOpaqueOptions(second)))
    check(lrt.LiteRtPopOpaqueOptions(head))
    assert (freed, bool(last)) == (["c"], False)
    options = cpu_options()
    check(lrt.LiteRtAddOpaqueOptions(options, head))
    head.close()
    cursor = get(lrt.LiteRtOpaqueOptions, lrt.LiteRtGetOpaqueOptions, options)
    check(lrt.LiteRtGetNextOpaqueOptions(cursor))
    with pytest.raises(TypeError, match="part of another"):
        lrt.LiteRtPopOpaqueOptions(cursor)
    options.close()
    assert (freed, bool(cursor)) == (["c", "a", "b"], False)

    only = node("d", freed)
    check(lrt.LiteRtPopOpaqueOptions(only))
    with pytest.raises(ValueError, match="NULL"):
        lrt.LiteRtPopOpaqueOptions(only)
    only.close()
    assert freed[3:] == ["d"]


def check_a_buffer_takes_its_event():
    session, (reading, _) = Session(), os.pipe()
    event = get(lrt.LiteRtEvent, lrt.LiteRtCreateEventFromSyncFenceFd, session.env, reading, False)
    check(lrt.LiteRtSetTensorBufferEvent(session.inputs[0], event))
    lent = get(lrt.LiteRtEvent, lrt.LiteRtGetTensorBufferEvent, session.inputs[0])
    assert (bool(event), bool(lent)) == (False, True)
    check(lrt.LiteRtClearTensorBufferEvent(session.inputs[0]))
    assert not lent


def check_a_compiled_model_keeps_its_cancellation_function():
    session = Session()
    check(lrt.LiteRtSetCompiledModelCancellationFunction(session.compiled, None, lambda _: True))
    gc.collect()
    with pytest.raises(RuntimeError, match="RuntimeFailure"):
        session.run()


def check_serializing_frees_the_model_only_when_told():
    session, stored = Session(), lrt.PointerPointer(1)
    size, offset, expected = ctypes.c_size_t(), ctypes.c_size_t(), session.run()

    def serialize(destroy):
        options = lrt.LiteRtModelSerializationOptions(bytecode_alignment=1)
        return lrt.LiteRtSerializeModel(session.model, stored, size, offset, destroy, options)

    with pytest.raises(RuntimeError, match="destroy_model=False"):
        serialize(True)
    session.compiled.close()
    check(serialize(True))
    assert not session.model
    assert (Session(bytes(stored[0])[offset.value :]).run() == expected).all()


def check_a_model_is_serialized_once_and_with_a_key_for_each_subgraph():
    model, stored = small_model(), lrt.PointerPointer(1)
    rest = stored, ctypes.c_size_t(), ctypes.c_size_t()
    options, with_keys = (
        lrt.LiteRtModelSerializationOptions(1),
        lrt.LiteRtSerializeModelWithSignatures,
    )
    for keys in ([], ["one", "two"]):
        with pytest.raises(ValueError, match="num_signatures"):
            with_keys(model, *rest, True, keys, len(keys), options)
    check(with_keys(model, *rest, False, [None], 1, options))
    with pytest.raises(RuntimeError, match="operator codes"):
        lrt.LiteRtSerializeModel(model, *rest, True, options)
    assert model


def check_adding_metadata_closes_metadata_and_not_weights():
    model = small_model()
    check(lrt.LiteRtAddModelMetadata(model, "first", b"A" * 200, 200))
    weights = get(lrt.LiteRtWeights, lrt.LiteRtGetTensorWeights, weights_in(model))
    weights = read(lrt.LiteRtGetWeightsBytes, weights).asNumpy()
    metadata = read(lrt.LiteRtGetModelMetadata, model, "first")
    array = metadata.asNumpy()
    assert not array.flags.writeable and not weights.flags.writeable
    with pytest.raises(BufferError):
        lrt.LiteRtAddModelMetadata(model, "0", b"x", 1)
    del array
    for number in range(20):
        check(lrt.LiteRtAddModelMetadata(model, str(number), b"x", 1))
    with pytest.raises(ClosedError, match="LiteRtAddModelMetadata"):
        metadata[0]
    assert weights.tobytes() == b"four"


def check_scales_keep_their_model_and_are_read_only():
    with tempfile.NamedTemporaryFile() as file:
        file.write(litert_pairs.model())
        file.flush()
        model = get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromFile, None, file.name)
    getter = lrt.LiteRtGetPerChannelQuantization
    scales = get(lrt.LiteRtQuantizationPerChannel, getter, weights_in(model)).scales
    del model
    gc.collect()
    assert scales.asNumpy().tolist() == [0.5] * 4
    with pytest.raises(TypeError, match="read-only"):
        scales[0] = 1


def check_requirements_outlast_a_run_unless_it_resizes():
    session, getter = Session(doubling([4])), lrt.LiteRtGetCompiledModelInputBufferRequirements
    needs = get(lrt.LiteRtTensorBufferRequirements, getter, session.compiled, 0, 0)
    size_of = lrt.LiteRtGetTensorBufferRequirementsBufferSize
    session.run()
    assert get(ctypes.c_size_t, size_of, needs).value == 16
    create = lrt.LiteRtCreateManagedTensorBufferFromRequirements
    session.inputs = [get(lrt.LiteRtTensorBuffer, create, None, vector(2), needs)]
    session.run()
    # The library may put the new requirements where the old ones were.
    assert not needs or get(ctypes.c_size_t, size_of, needs).value == 8


def check_a_run_closes_the_tags_of_earlier_events():
    options, create = cpu_options(), lrt.LiteRtCreateOpaqueOptions
    settings = "runtime_options_string", b"enable_profiling = true", id
    check(lrt.LiteRtAddOpaqueOptions(options, get(lrt.LiteRtOpaqueOptions, create, *settings)))
    session, events = Session(doubling([4]), options), lrt.ProfiledEventData.array(64)
    profiler = get(lrt.LiteRtProfiler, lrt.LiteRtCompiledModelGetProfiler, session.compiled)
    check(lrt.LiteRtStartProfiler(profiler))
    session.run()
    check(lrt.LiteRtGetProfilerEvents(profiler, 64, events))
    tag, start = events[0].tag, events[0].start_timestamp_us
    check(lrt.LiteRtResetProfiler(profiler))
    check(lrt.LiteRtStartProfiler(profiler))
    assert events[0].tag == tag
    session.run()
    assert events[0].start_timestamp_us == start
    with pytest.raises(ClosedError):
        assert events[0].tag
    check(lrt.LiteRtGetProfilerEvents(profiler, 64, events))
    del session, profiler
    gc.collect()
    assert events[0].tag == tag


def check_an_option_of_the_environment_goes_when_it_is_replaced():
    env, tag = quiet_environment(), lrt.kLiteRtEnvOptionTagDispatchLibraryDir
    options = get(lrt.LiteRtEnvironmentOptions, lrt.LiteRtGetEnvironmentOptions, env)
    check(lrt.LiteRtAddEnvironmentOptions(env, 1, litert_pairs.folder("first"), True))
    value = get(lrt.LiteRtAny, lrt.LiteRtGetEnvironmentOptionsValue, options, tag)
    assert value.str_value == b"first"
    check(lrt.LiteRtAddEnvironmentOptions(env, 1, litert_pairs.folder("second"), True))
    with pytest.raises(ClosedError):
        assert value.str_value
    check(lrt.LiteRtGetEnvironmentOptionsValue(options, tag, value))
    del env, options
    gc.collect()
    assert value.str_value == b"second"


def check_a_compiled_model_is_a_second_way_to_its_environment():
    if not lrt.load().exports("LiteRtGetCompiledModelEnvironment"):
        return  # 2.1.6 has no such way
    session, tag = Session(doubling([4])), lrt.kLiteRtEnvOptionTagDispatchLibraryDir
    same = get(lrt.LiteRtEnvironment, lrt.LiteRtGetCompiledModelEnvironment, session.compiled)
    check(lrt.LiteRtAddEnvironmentOptions(same, 1, litert_pairs.folder("first"), True))
    for asked, changed in itertools.product((session.env, same), repeat=2):
        options = get(lrt.LiteRtEnvironmentOptions, lrt.LiteRtGetEnvironmentOptions, asked)
        value = get(lrt.LiteRtAny, lrt.LiteRtGetEnvironmentOptionsValue, options, tag)
        copy = lrt.LiteRtEnvOption(tag, value)
        check(lrt.LiteRtAddEnvironmentOptions(changed, 1, litert_pairs.folder("next"), True))
        with pytest.raises(ClosedError):
            lrt.LiteRtCreateEnvironment(1, copy, lrt.LiteRtEnvironment())


def check_a_builders_payload_goes_to_opaque_options():
    builder = get(lrt.LrtCpuOptions, lrt.LrtCreateCpuOptions)
    name, payload, deleter, path = (lrt.PointerPointer(1) for _ in range(4))
    check(lrt.LrtSetCpuOptionsXnnPackWeightCachePath(builder, "first"))
    check(lrt.LrtGetCpuOptionsXnnPackWeightCachePath(builder, path))
    check(lrt.LrtSetCpuOptionsNumThread(builder, 2))
    assert path.getString() == "first"
    check(lrt.LrtSetCpuOptionsXnnPackWeightCachePath(builder, "second" * 9))
    with pytest.raises(ClosedError):
        path.getString()
    check(lrt.LrtGetOpaqueCpuOptionsData(builder, name, payload, deleter))
    builder.close()
    assert b"second" in ctypes.string_at(payload[0].address())
    get(
        lrt.LiteRtOpaqueOptions,
        lrt.LiteRtCreateOpaqueOptions,
        name.getString(),
        payload[0],
        lrt.Payload_destructor_Pointer(deleter[0]),
    ).close()


def check_the_library_refuses_a_bad_index():
    session, size = Session(), ctypes.c_size_t
    model, compiled, signature = session.model, session.compiled, session.signature
    graph = get(lrt.LiteRtSubgraph, lrt.LiteRtGetModelSubgraph, model, 0)
    op = get(lrt.LiteRtOp, lrt.LiteRtGetSubgraphOp, graph, 0)
    tensor = get(lrt.LiteRtTensor, lrt.LiteRtGetOpInput, op, 0)
    needs = get(
        lrt.LiteRtTensorBufferRequirements,
        lrt.LiteRtGetCompiledModelInputBufferRequirements,
        compiled,
        0,
        0,
    )
    out, layouts, far = lrt.PointerPointer(1), lrt.LiteRtLayout.array(2), 1 << 29
    calls = [
        ("GetModelSubgraph", model, far, out),
        ("GetModelSignature", model, far, out),
        ("GetSubgraphOp", graph, far, out),
        ("GetTensorUse", tensor, far, out, size()),
        ("GetTensorBufferRequirementsSupportedTensorBufferType", needs, far, ctypes.c_uint()),
        ("GetTensorBufferRequirementsSupportedTensorBufferType", needs, -1, ctypes.c_uint()),
        ("GetCompiledModelOutputTensorLayouts", compiled, far, 2, layouts, False),
        ("GetCompiledModelOutputTensorLayouts", compiled, 0, 1, layouts, False),
        ("RunCompiledModel", compiled, far, 1, session.inputs, 2, session.outputs),
        ("RunCompiledModel", compiled, 0, 1, session.inputs, 1, session.outputs),
        ("RunCompiledModel", compiled, 0, 2, session.outputs, 2, session.outputs),
        ("CompiledModelSetDispatchAnnotation", compiled, far, "a", "b"),
        ("CompiledModelGetDispatchAnnotation", compiled, far, "a", out),
        ("CompiledModelRemoveDispatchAnnotation", compiled, far, "a"),
    ]
    for side in ("Input", "Output"):
        calls += [(f"GetSubgraph{side}", graph, far, out), (f"GetOp{side}", op, far, out)]
        calls += [
            (f"GetSignature{side}{e}", signature, far, out) for e in ("Name", "TensorByIndex")
        ]
    for pair in ((far, 0), (0, far)):
        calls += [
            ("GetCompiledModelInputBufferRequirements", compiled, *pair, out),
            ("GetCompiledModelOutputBufferRequirements", compiled, *pair, out),
            ("GetCompiledModelInputTensorLayout", compiled, *pair, layouts),
            ("CompiledModelResizeInputTensor", compiled, *pair, [1], 1),
            ("CompiledModelResizeInputTensorNonStrict", compiled, *pair, [1], 1),
        ]
    for name, *arguments in calls:
        if lrt.load().exports(f"LiteRt{name}"):
            assert getattr(lrt, f"LiteRt{name}")(*arguments) != OK, name


def check_hundreds_of_cycles_leave_memory_flat():
    def in_use_after(cycles):
        for _ in range(cycles):
            env, options = quiet_environment(), cpu_options()
            check(lrt.LiteRtAddOpaqueOptions(options, node("a", [])))
            model = get(lrt.LiteRtModel, lrt.LiteRtCreateModelFromFile, env, MODEL)
            get(lrt.LiteRtSignature, lrt.LiteRtGetModelSignature, model, 0)
            get(
                lrt.LiteRtTensorBuffer,
                lrt.LiteRtCreateManagedTensorBuffer,
                env,
                lrt.kLiteRtTensorBufferTypeHostMemory,
                vector(4096),
                16384,
            )
        for _ in range(cycles // 50):
            Session().run()
        return heap.bytes_in_use()

    before, count = in_use_after(100), lrt.Pointer.totalCount()
    assert in_use_after(300) - before < 300 * 500
    assert lrt.Pointer.totalCount() == count
