"""tensorflowlite.objects on the real library."""

import gc

import numpy as np
import pytest

import tensorflowlite as tfl
from tensorflowlite import objects
from tensorflowlite.objects import IntArray, Interpreter, InterpreterOptions, Model, Operator
from toolkit import google, model


def with_operator(tiny, prepare, invoke):
    operator = Operator.create(tfl.kTfLiteBuiltinCustom, "Mine", 1)
    operator.set_prepare_with_data(prepare)
    operator.set_invoke_with_data(invoke)
    options = InterpreterOptions.create()
    options.add_operator(operator)
    return Interpreter.create(Model.create(tiny.one_operator("Mine")), options)


def test_it_gives_googles_results():
    path = model("face_detection_short_range")
    ours, theirs = Interpreter.create(Model.create_from_file(path)), google().Interpreter(str(path))
    ours.allocate_tensors()
    theirs.allocate_tensors()
    image = np.random.default_rng(0).random(ours.input_tensors[0].dims, np.float32)
    ours.input_tensors[0].copy_from_buffer(image)
    theirs.set_tensor(ours.input_tensor_indices[0], image)
    ours.invoke()
    theirs.invoke()
    for tensor, details in zip(ours.output_tensors, theirs.get_output_details(), strict=True):
        assert (tensor.name, tensor.dims) == (details["name"], list(details["shape"]))
        tensor.copy_to_buffer(values := np.empty(tensor.dims, np.float32))
        np.testing.assert_allclose(values, theirs.get_tensor(details["index"]), atol=1e-2)
        assert tensor.data == values.tobytes()


def test_failures(tiny):
    with pytest.raises(objects.StatusError, match="TfLiteModelCreate gave NULL"):
        Model.create(b"no model")
    interpreter = Interpreter.create(Model.create(tiny.add()))
    tensor = interpreter.input_tensors[0]
    assert (tensor.data, interpreter.get_tensor(99)) == (None, None)
    with pytest.raises(objects.StatusError, match="Invoke failed with kTfLiteError"):
        interpreter.invoke()
    interpreter.allocate_tensors()
    with pytest.raises(objects.StatusError, match="CopyFromBuffer") as caught:
        interpreter.input_tensors[0].copy_from_buffer(np.zeros(3, np.float32))
    assert caught.value.status is tfl.kTfLiteError
    view = interpreter.input_tensors[0].data
    with pytest.raises(BufferError):
        interpreter.resize_input_tensor(0, [4096])
    assert len(view) == 16


def test_a_custom_operator(tiny):
    def prepare(user_data, context, node):
        shape = IntArray.create(2)
        shape[:] = [2, *node.get_input(context, 0).dims]
        context.resize_tensor(node.get_output(context, 0), shape)

    def invoke(user_data, context, node):
        (x,), (y,) = node.get_inputs(context), node.get_outputs(context)
        y.copy_from_buffer(np.outer(np.float32([1, 2]), np.frombuffer(x.data, np.float32)))

    interpreter = with_operator(tiny, prepare, invoke)
    del prepare, invoke
    gc.collect()
    interpreter.allocate_tensors()
    interpreter.input_tensors[0].copy_from_buffer(np.float32([1, 2, 3, 4]))
    interpreter.invoke()
    (y,) = interpreter.output_tensors
    assert (y.dims, y.data.cast("f").tolist()) == ([2, 4], [1, 2, 3, 4, 2, 4, 6, 8])


def test_an_operator_fails_by_raising(tiny):
    interpreter = with_operator(tiny, lambda *_: None, lambda *_: {}["lost"])
    interpreter.allocate_tensors()
    with pytest.raises(KeyError, match="lost"):
        interpreter.invoke()


def test_a_delegate(tiny):
    seen = []

    def prepare(context, delegate, data):
        seen.extend(
            context.nodes_and_registrations[e][1].built_in_code
            for e in context.get_execution_plan()
        )
        kernel = Operator.create(tfl.kTfLiteBuiltinDelegate, "Sevens", 1)
        kernel.set_invoke(
            lambda c, node: node.get_output(c, 0).copy_from_buffer(np.full(4, 7, "f"))
        )
        context.replace_node_subsets_with_delegate_kernels(
            kernel, context.get_execution_plan(), delegate
        )

    options = InterpreterOptions.create()
    builder = objects.make_opaque_delegate_builder(prepare=prepare)
    options.add_delegate(objects.OpaqueDelegate.create(builder))
    interpreter = Interpreter.create(Model.create(tiny.add()), options)
    interpreter.allocate_tensors()
    interpreter.invoke()
    assert seen == [tfl.kTfLiteBuiltinAdd]
    assert interpreter.output_tensors[0].data.cast("f").tolist() == [7] * 4


def test_raw_records_print_what_they_hold(tiny):
    interpreter = Interpreter.create(Model.create(tiny.add((2, 3))))
    tensor = interpreter.input_tensors[0].raw
    assert str(tensor.dims).endswith(": size=2, data=[2, 3]>")
    assert "type=kTfLiteFloat32, dims=(size=2, data=[2, 3]), params=(scale=0.0," in str(tensor)
    assert str(tfl.TfLiteIntArray(data=range(100))).endswith("5, 6, 7, ...]>")
    dangling = tfl.TfLiteTensor(dims=tfl.TfLiteIntArray.cast(8))
    assert "dims" not in str(dangling)


def test_a_signature_of_another_rank_is_refused(tiny):
    builder = tiny.ModelBuilder()
    x, y = builder.tensor("x", [4], shapeSignature=[-1]), builder.tensor("y", [4])
    builder.operator("NEG", [x], [y])
    interpreter = Interpreter.create(Model.create(builder.subgraph([x], [y]).build()))
    tensor = objects.OpaqueTensor(tfl.TfLiteOpaqueTensor.cast(interpreter.input_tensors[0]))
    assert tensor.dim_signatures == [-1]
    interpreter.resize_input_tensor(0, [1, 1, 4])
    with pytest.raises(ValueError, match="dims_signature"):
        tensor.dim_signatures[2]
