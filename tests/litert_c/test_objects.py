"""litert_c.objects on each real library, in processes of their own."""

import textwrap

import pytest

from toolkit import LITERT_LIBRARIES, litert_library, model, python

START = """
import numpy as np, pytest, litert_c as lrt, tiny_models
from litert_c.objects import *
env = Environment.create([])
"""


@pytest.fixture(
    params=[
        pytest.param(each, marks=[pytest.mark.matrix] if each[-1].isdigit() else [])
        for each in LITERT_LIBRARIES
    ]
)
def holds(request):
    library = litert_library(request.param)
    return lambda code: python(
        START + textwrap.dedent(code), LITERT_C_LIBRARY=library, MALLOC_PERTURB_=165
    )


def test_a_graph_and_its_failures(holds):
    holds(f"""
        path = {str(model("face_detection_short_range"))!r}
        op = Model.create_from_file(env, path).subgraphs[0].ops[2]
        assert op.code is lrt.kLiteRtOpCodeTflConv2d and op.conv2d_stride_w_option == 2
        assert repr(op.inputs[0]) == "<Tensor name='input' num_uses=1>"
        assert "dimensions=[1, 128, 128, 3]" in str(op.inputs[0].ranked_tensor_type)
        assert op.inputs[0].uses == [(op, 0)] and Op(op.outputs[0].defining_op[1].op) == op
        with pytest.raises(StatusError, match="Option failed with kLiteRtStatusErrorInvalidArg"):
            op.softmax_beta_option
        with pytest.raises(StatusError, match="kLiteRtStatusError"):
            Model.create_from_file(env, "no such file")
    """)


def test_every_property_of_a_running_model_answers_or_says_why_not(holds):
    holds("""
        from collections.abc import Sequence
        options = Options.create()
        options.set_hardware_accelerators(lrt.kLiteRtHwAcceleratorCpu)
        model = Model.create_from_buffer(env, tiny_models.add())
        compiled = CompiledModel.create(env, model, options)
        needs = compiled.get_input_buffer_requirements(0, 0)
        type_ = model.signatures[0].input_tensors[0].ranked_tensor_type
        buffer = TensorBuffer.create_managed_from_requirements(env, type_, needs)
        found = [env, options, model, compiled, needs, buffer]
        for each in found:
            repr(each)
            for name, member in vars(type(each)).items():
                if isinstance(member, property):
                    try:
                        value = getattr(each, name)
                        values = list(value) if isinstance(value, Sequence) else [value]
                    except (StatusError, lrt.MissingSymbolError, lrt.IncompatibleLibraryError):
                        continue
                    found += [e for e in values if hasattr(e, "raw") and e not in found]
        assert {Op, Tensor, Weights, Signature, Subgraph} <= set(map(type, found))
    """)


def test_a_custom_operator(holds):
    holds("""
        def layouts(user_data, inputs, outputs):
            outputs[0].put(inputs[0])

        def run(user_data, inputs, outputs):
            x = np.frombuffer(inputs[0].host_memory, "f", 4)
            np.frombuffer(outputs[0].host_memory, "f", 4)[:] = 2 * x

        nothing = lambda *given: None
        options = Options.create()
        options.set_hardware_accelerators(lrt.kLiteRtHwAcceleratorCpu)
        kernel = make_custom_op_kernel(
            init=nothing, get_output_layouts=layouts, run=run, destroy=nothing
        )
        options.add_custom_op_kernel_option("Twice", 1, kernel)
        model = Model.create_from_buffer(env, tiny_models.one_operator("Twice"))
        compiled = CompiledModel.create(env, model, options)
        type_ = model.signatures[0].input_tensors[0].ranked_tensor_type
        host = lrt.kLiteRtTensorBufferTypeHostMemory
        x, y = (TensorBuffer.create_managed(env, host, type_, 16) for _ in "xy")
        x.host_memory.cast("f")[1] = 21
        compiled.run(0, [x], [y])
        assert y.host_memory.cast("f")[1] == 42
    """)


def test_it_follows_a_change_of_library(holds):
    holds(f"""
        assert Model.create_from_buffer(env, tiny_models.add()).num_subgraphs == 1
        env.close()
        lrt.load({str(litert_library("litert-lm-api"))!r})
        options = CpuOptions.create()
        options.set_num_thread(3)
        assert options.num_thread == 3
        env = Environment.create([])
        assert Model.create_from_buffer(env, tiny_models.add()).num_subgraphs == 1
    """)
