"""What the presets say for `objects` of side effects and of NULL, on the real libraries."""

import pytest

from toolkit import litert_library, model, python


@pytest.mark.parametrize("library", ["ai-edge-litert", "litert-lm-api"])
def test_a_list_of_opaque_options_ends_with_none(library):
    code = """
        from litert_c.objects import OpaqueOptions
        head, last = (OpaqueOptions.create(name, b"a = 1", lambda _: None) for name in "ab")
        head.append(last)
        print(head.next.identifier, head.next.next)
    """
    printed = python(code, LITERT_C_LIBRARY=litert_library(library))
    assert printed.split() == ["b", "None"]


LOOK_AT = """
import contextlib
def look_at(it):
    "Read every property, as a debugger does."
    for name in dir(it):
        with contextlib.suppress(RuntimeError, ValueError):
            getattr(it, name)
"""


def test_reading_the_properties_of_a_compiled_model_leaves_its_errors():
    code = f"""
import litert_c as raw
from litert_c.objects import *
environment, options, runtime = Environment.create([]), Options.create(), RuntimeOptions.create()
options.set_hardware_accelerators(raw.kLiteRtHwAcceleratorCpu)
runtime.set_error_reporter_mode(raw.kLiteRtErrorReporterModeBuffer)
options.add_opaque_options(OpaqueOptions.create(*runtime.get_opaque_data()))
model = Model.create_from_file(environment, {str(model("face_detection_short_range"))!r})
compiled = CompiledModel.create(environment, model, options)
compiled.report_error("trouble")
look_at(compiled)
print(["trouble" in compiled.get_error_messages() for _ in range(2)])
"""
    assert python(LOOK_AT + code, LITERT_C_LIBRARY=litert_library("litert-lm-api")) == (
        "[True, False]\n"
    )


def test_reading_the_properties_of_a_context_leaves_its_plan():
    code = """
import tensorflowlite as raw, tflite_pairs
from tensorflowlite.objects import OpaqueContext
def prepare(context, delegate):
    context = OpaqueContext(raw.TfLiteOpaqueContext.cast(context))
    plan = context.get_execution_plan()
    look_at(context)
    print(list(plan) == list(range(context.num_nodes)))
    return raw.kTfLiteOk
content = tflite_pairs.model_of("static")
interpreter = raw.TfLiteInterpreterCreate(raw.TfLiteModelCreate(content, len(content)), None)
raw.TfLiteInterpreterModifyGraphWithDelegate(interpreter, raw.TfLiteDelegate(Prepare=prepare))
"""
    assert set(python(LOOK_AT + code).split()) == {"True"}


def test_texts_that_are_not_set_are_empty_or_none_as_their_hints_say():
    code = """
        from litert_c import objects
        for cls in "Gpu GoogleTensor Qualcomm Samsung".split():
            it = getattr(objects, cls + "Options").create()
            for name, each in vars(type(it)).items():
                hint = isinstance(each, property) and each.fget.__annotations__["return"]
                if hint in ("str", "str | None"):
                    print(hint, repr(getattr(it, name)), sep="=")
    """
    printed = python(code, LITERT_C_LIBRARY=litert_library("litert-lm-api"))
    assert set(printed.splitlines()) - {"str | None=''"} == {"str=''", "str | None=None"}


def test_a_resize_that_fails_still_takes_its_shape():
    code = """
import tensorflowlite as raw, tflite_pairs
from tflite_world import ints
def prepare(context, delegate):
    tensor, shape = context.tensors[0], ints(1 << 30, 1 << 30, 1 << 30)  # too many bytes to count
    print(context.ResizeTensor(context, tensor, shape).name, bool(shape))
    return raw.kTfLiteError
content = tflite_pairs.model_of("static")
interpreter = raw.TfLiteInterpreterCreate(raw.TfLiteModelCreate(content, len(content)), None)
raw.TfLiteInterpreterModifyGraphWithDelegate(interpreter, raw.TfLiteDelegate(Prepare=prepare))
"""
    assert python(code) == "kTfLiteError False\n"
