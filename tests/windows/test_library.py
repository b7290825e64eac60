"""What needs a function that Windows' library does not export, or its C runtime."""

import numpy as np
import pytest

import tensorflowlite as tfl
from tflite_numpy import Delegate, Interpreter, custom_op

X = np.float32([1, 2, 3, 4])


def interpreter_for(content, options=None):
    return tfl.TfLiteInterpreterCreate(tfl.TfLiteModelCreate(content, len(content)), options)


def test_denormals_are_kept(tiny):
    small = np.uint32([1, 2, 3, 1000])
    interpreter = Interpreter(model_content=tiny.add(), xnnpack=False)
    total = interpreter(small.view(np.float32), small.view(np.float32))
    assert total.view(np.uint32).tolist() == [2, 4, 6, 2000]


def test_the_main_graph_has_a_runner(tiny):
    with interpreter_for(tiny.add()) as interpreter:
        runner = tfl.TfLiteInterpreterGetSignatureRunner(interpreter, None)
        assert tfl.TfLiteSignatureRunnerGetInputCount(runner) == 2
        runner.close()


def test_an_operator(load, tiny):
    triple = custom_op("Triple")(lambda x: 3 * x)
    assert load(tiny.one_operator("Triple"), custom_ops=[triple])(X).tolist() == [3, 6, 9, 12]


def test_a_delegate(tiny):
    class Multiplier(Delegate):
        def supports(self, node):
            return True

        def run(self, node, left, right):
            return left * right

    interpreter = Interpreter(model_content=tiny.add(), experimental_delegates=[Multiplier()])
    assert interpreter(X, X).tolist() == [1, 4, 9, 16]


def test_strings_grow_and_shrink(tiny):
    twice = custom_op("Twice")(lambda x: np.array([[e * 2 for e in row] for row in x.tolist()]))
    content = tiny.one_operator("Twice", (2, 1), kind="STRING")
    interpreter = Interpreter(model_content=content, custom_ops=[twice])
    for word in (b"a", b"long" * 9000, b"", b"bc"):
        assert interpreter(np.array([[word], [b"z"]])).tolist() == [[word * 2], [b"zz"]]
        assert interpreter.get_tensor(0).tolist() == [[word], [b"z"]]


def test_inner_tensors_behind_an_operator(tiny):
    model = tiny.ModelBuilder()
    tensors = [model.tensor(f"x{number}", [4]) for number in range(5)]
    for name, given in zip(("Triple", "NEG", "ABS", "NEG"), tensors, strict=False):
        model.operator(name, [given], [given + 1])
    interpreter = Interpreter(
        model_content=model.subgraph([0], [4]).build(),
        custom_ops=[custom_op("Triple")(lambda x: 3 * x)],
        experimental_preserve_all_tensors=True,
    )
    interpreter(X)
    assert [interpreter.get_tensor(each)[1] for each in tensors] == [2, 6, -6, 6, -6]


def test_a_model_needs_a_path():
    with pytest.raises(TypeError, match="model_path"):
        tfl.TfLiteModelCreateFromFile(None)
    with pytest.raises(TypeError, match="model_path"):
        tfl.TfLiteModelCreateFromFileWithErrorReporter(None, print, None)


def test_a_delegate_whose_init_raises_leaves_the_model_to_the_runtime(tiny):
    def prepare(context, delegate):
        kernel = tfl.TfLiteRegistration(init=lambda *_: 1 / 0, custom_name="Kernel")
        nodes = tfl.TfLiteIntArray(data=[0])
        return context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel, nodes, delegate)

    with interpreter_for(tiny.add()) as interpreter:
        with pytest.raises(ZeroDivisionError):
            delegate = tfl.TfLiteDelegate(Prepare=prepare)
            tfl.TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate)
        assert tfl.TfLiteInterpreterAllocateTensors(interpreter) == tfl.kTfLiteOk
        for index in (0, 1):
            tfl.TfLiteInterpreterGetInputTensor(interpreter, index).data.f[:4] = X
        assert tfl.TfLiteInterpreterInvoke(interpreter) == tfl.kTfLiteOk
        assert tfl.TfLiteInterpreterGetOutputTensor(interpreter, 0).data.f[:4] == [2, 4, 6, 8]


def test_the_library_drops_a_kernel_whose_init_raises(tiny):
    plans = []

    def prepare(context, delegate):
        kernel = tfl.TfLiteRegistration(init=lambda *_: 1 / 0, custom_name="Kernel")
        nodes, plan = tfl.TfLiteIntArray(data=[0]), tfl.PointerPointer(1)
        with pytest.raises(ZeroDivisionError):
            context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel, nodes, delegate)
        context.GetExecutionPlan(context, plan)
        plans.append(list(plan.get(tfl.TfLiteIntArray).data))
        return tfl.kTfLiteError

    with interpreter_for(tiny.add()) as interpreter:
        delegate = tfl.TfLiteDelegate(Prepare=prepare)
        assert tfl.TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate)
    assert plans == [[]]


def test_a_report_is_formatted_as_in_c99(tiny):
    said, options = [], tfl.TfLiteInterpreterOptionsCreate()

    def prepare(context, delegate):
        values = 1e-7, 2**40, -3, -5, float("inf"), 2.5, "long" * 999
        context.ReportError(context, "%g %zu %td %hhd %f %.0f %s", *values)
        return tfl.kTfLiteOk

    def report(data, template, arguments):
        said.append(arguments.format(template))

    tfl.TfLiteInterpreterOptionsSetErrorReporter(options, report, None)
    tfl.TfLiteInterpreterOptionsAddDelegate(options, tfl.TfLiteDelegate(Prepare=prepare))
    interpreter_for(tiny.add(), options).close()
    assert said == ["1e-07 1099511627776 -3 -5 inf 2 " + "long" * 999]
