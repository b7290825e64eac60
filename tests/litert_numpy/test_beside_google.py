"""Each script runs twice, once on Google's modules and once on ours."""

import dataclasses
import importlib
import inspect

import numpy as np
import pytest

import litert_numpy
from toolkit import google, model

google()

import ml_dtypes  # noqa: E402

import feature_models  # noqa: E402
import tiny_models  # noqa: E402

MODULES = [
    "compiled_model",
    "tensor_buffer",
    "environment",
    "options",
    "hardware_accelerator",
    "cpu_options",
    "gpu_options",
    "cpu_kernel_mode",
    "qualcomm_options",
    "intel_openvino_options",
]
TRAINED = [
    "face_detection_short_range",
    "face_detection_full_range_sparse",
    "face_landmark",
    "hand_landmark_lite",
    "hand_recrop",
    "iris_landmark",
    "palm_detection_lite",
    "pose_landmark_full",
    "selfie_segmentation",
]
KINDS = {
    "FLOAT32": np.float32,
    "FLOAT16": np.float16,
    "BFLOAT16": ml_dtypes.bfloat16,
    "INT64": np.int64,
    "INT32": np.int32,
    "INT8": np.int8,
    "UINT8": np.uint8,
    "BOOL": np.bool_,
}


def both(name="compiled_model"):
    return [
        importlib.import_module(f"{each}.{name}") for each in ("ai_edge_litert", "litert_numpy")
    ]


def agree(script):
    theirs, ours = map(script, both())
    np.testing.assert_equal(ours, theirs)
    return ours


def googles_part(details):
    return {key: details[key] for key in details if not key.startswith(("quantization", "element"))}


def described(compiled):
    found = [compiled.get_signature_list(), compiled.is_fully_accelerated()]
    for index in range(compiled.get_num_signatures()):
        signature = compiled.get_signature_by_index(index)
        key = signature["key"]
        found += [signature, compiled.get_signature_index(key)]
        for side in (compiled.get_input_tensor_details, compiled.get_output_tensor_details):
            found.append({name: googles_part(each) for name, each in side(key).items()})
        for place in range(len(signature["inputs"])):
            found.append(compiled.get_input_buffer_requirements(place, index))
        for place in range(len(signature["outputs"])):
            found.append(compiled.get_output_buffer_requirements(place, index))
    return found


def results(compiled, index=0, dtype=np.float32):
    random = np.random.default_rng(0)
    inputs, outputs = compiled.create_input_buffers(index), compiled.create_output_buffers(index)
    for buffer in inputs:
        buffer.write((random.random(buffer.get_tensor_details()["shape"]) * 3).astype(dtype))
    compiled.run_by_index(index, inputs, outputs)
    details = [buffer.get_tensor_details() for buffer in outputs]
    arrays = [
        buffer.read(int(np.prod(each["shape"])), dtype)
        for buffer, each in zip(outputs, details, strict=True)
    ]
    return details, [(each.dtype, each.shape, each.tobytes()) for each in arrays]


@pytest.mark.parametrize("name", MODULES)
def test_each_class_has_the_same_members_and_parameters(name):
    theirs, ours = both(name)
    for title, cls in inspect.getmembers(theirs, inspect.isclass):
        if not cls.__module__.startswith("ai_edge_litert"):
            continue
        mine = getattr(ours, title)
        assert getattr(litert_numpy, title) is mine
        if hasattr(cls, "__members__"):
            assert mine.__members__ == cls.__members__
            continue
        if dataclasses.is_dataclass(cls):
            wanted = list(inspect.signature(cls).parameters)
            assert list(inspect.signature(mine).parameters)[: len(wanted)] == wanted
        for member, value in inspect.getmembers(cls):
            if not member.startswith("_"):
                assert hasattr(mine, member) or hasattr(mine(), member)
                if inspect.isroutine(value):
                    wanted = list(inspect.signature(value).parameters)
                    given = list(inspect.signature(getattr(mine, member)).parameters)
                    assert given[: len(wanted)] == wanted


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_model(name):
    def script(api):
        with api.CompiledModel.from_file(str(model(name))) as compiled:
            return described(compiled), results(compiled)

    agree(script)


@pytest.mark.parametrize("kind", KINDS)
def test_each_dtype(kind):
    def script(api):
        compiled = api.CompiledModel.from_buffer(feature_models.passthrough(kind, [2, 3]))
        return described(compiled), results(compiled, dtype=KINDS[kind])

    agree(script)


@pytest.mark.parametrize("mode", ["XNNPACK", "BUILTIN", "REFERENCE"])
def test_each_kernel_mode(mode):
    def script(api):
        options = api.Options.create()
        options.cpu_options.kernel_mode = api.CpuKernelMode[mode]
        with api.Environment.create() as shared:
            path = str(model("face_detection_short_range"))
            compiled = api.CompiledModel.from_file(path, environment=shared, options=options)
            return compiled.is_fully_accelerated(), results(compiled)

    agree(script)


def test_the_environment_finds_the_same_folders():
    agree(lambda api: dataclasses.astuple(api.Environment.create().options)[:4])


def test_signatures_by_name_and_resized():
    def script(api):
        compiled = api.CompiledModel.from_buffer(feature_models.two_signatures())
        found = [described(compiled), results(compiled, 0), results(compiled, 1)]
        for name in ("a_key", "b_key"):
            compiled.resize_input_tensor_by_name("minus", name, [3])
        inputs = {n: compiled.create_input_buffer_by_name("minus", n) for n in ("a_key", "b_key")}
        output = compiled.create_output_buffer_by_name("minus", "out_key")
        inputs["a_key"].write(np.float32([5, 6, 7]))
        inputs["b_key"].write(np.float32([1, 1, 3]))
        compiled.run_by_name("minus", inputs, {"out_key": output})
        return found, described(compiled), compiled.get_signature_index("no"), output.read(3, "f")

    assert agree(script)[-1].tolist() == [4, 5, 4]


@pytest.mark.parametrize(("strict", "shape"), [(True, [5, 4]), (False, [2, 7])])
def test_resizing(strict, shape):
    def script(api):
        compiled = api.CompiledModel.from_buffer(feature_models.chain("NEG", "ABS"))
        before = results(compiled)
        compiled.resize_input_tensor(0, shape, strict=strict)
        return before, results(compiled), described(compiled)

    agree(script)


def test_a_signature_that_lists_its_tensors_in_another_order():
    built = tiny_models.ModelBuilder()
    b, a, wide, narrow = map(built.tensor, ["b", "a", "wide", "narrow"], [[1], [3], [3], [1]])
    built.operator("SUB", [a, b], [wide], "SubOptions")
    built.operator("NEG", [b], [narrow])
    (signature,) = built.subgraph([b, a], [wide, narrow], "f").model["signatureDefs"]
    signature["inputs"].reverse()
    signature["outputs"].reverse()

    def script(api):
        compiled = api.CompiledModel.from_buffer(built.build())
        return described(compiled), results(compiled)

    agree(script)


def test_host_memory_and_parts_of_buffers():
    def script(api):
        compiled = api.CompiledModel.from_buffer(tiny_models.add())
        a, b, out = (litert_numpy.aligned_zeros((2, 2)) for _ in range(3))
        buffers = [api.TensorBuffer.create_from_host_memory(each) for each in (a, b, out)]
        a[:] = 3
        buffers[1].write(np.float32([1, 2, 0, 0]))
        compiled.run_by_index(0, buffers[:2], buffers[2:])
        return out, buffers[2].read(3, np.float32), buffers[0].get_tensor_details()

    assert agree(script)[0].tolist() == [[4, 5], [3, 3]]


@pytest.mark.parametrize(
    "mistake",
    [
        "api.CompiledModel.from_file('no such.tflite')",
        "api.CompiledModel.from_buffer(content[:100])",
        "api.CompiledModel.from_buffer(3)",
        "api.CompiledModel.from_buffer(content, 0)",
        "api.CompiledModel.from_buffer(content, 1, options=api.Options())",
        "api.Environment.create('a', runtime_path='b')",
        "api.Environment.create(api.EnvironmentOptions(), runtime_path='b')",
        "it.get_input_tensor_details('no')",
        "it.get_input_buffer_requirements(-1)",
        "it.get_output_buffer_requirements(1)",
        "it.create_input_buffers(1)",
        "it.create_output_buffer_by_name('', 'no')",
        "it.resize_input_tensor(0, [3])",
        "it.resize_input_tensor(0, [-2], strict=False)",
        "it.resize_input_tensor(2, [4])",
        "it.resize_input_tensor_by_name('no', 'x0', [4])",
        "it.run_by_index(1, inputs, outputs)",
        "it.run_by_index(0, inputs[:1], outputs)",
        "it.run_by_index(0, [host(np.ones(5, 'f'))] * 2, outputs)",
        "it.run_by_index(0, inputs, [host(np.ones(3, 'f'))])",
        "it.run_by_name('', dict(zip(['x0', 'x1'], inputs)), {})",
        "inputs[0].write([1.0])",
        "inputs[0].write(np.ones(4))",
        "inputs[0].write(np.ones(5, 'f'))",
        "inputs[0].read(5, np.float32)",
        "inputs[0].read(-1, np.float32)",
        "inputs[0].read(1, 'nonsense')",
        "inputs[0].destroy(), inputs[0].read(1, np.float32)",
        "inputs[0].destroy(), it.run_by_index(0, inputs, outputs)",
        "host(np.ones(4))",
        "host(np.ones(8, 'f')[::2])",
    ],
)
def test_the_same_except_clause_catches_a_mistake(mistake):
    expected, content = Exception, tiny_models.add()
    for api in both():
        it = api.CompiledModel.from_buffer(content)
        names = {"api": api, "it": it, "np": np, "content": content}
        names.update(inputs=it.create_input_buffers(0), outputs=it.create_output_buffers(0))
        with pytest.raises(expected) as caught:
            eval(mistake, {**names, "host": api.TensorBuffer.create_from_host_memory})
        expected = caught.type
