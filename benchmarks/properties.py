"""Times a property of `litert_c.objects` beside the raw call with its out-parameter."""

import ctypes

from timing import begin, show, statement, take_turns
from workload import ROOT

# The property, its C function, and the ways in which a raw program makes room and reads it.
ROWS = {
    "a number": (
        "tensor.index",
        "LiteRtGetTensorIndex",
        {"ctypes.c_uint32()": "out.value", "lrt.UIntPointer(1)": "out[0]"},
    ),
    "an enum": (
        "op.code",
        "LiteRtGetOpCode",
        {
            "ctypes.c_int()": "lrt.LiteRtOpCode(out.value)",
            "lrt.UIntPointer(1)": "lrt.LiteRtOpCode(out[0])",
        },
    ),
    "text": ("tensor.name", "LiteRtGetTensorName", {"lrt.PointerPointer(1)": "out.getString()"}),
    "a handle": ("tensor.weights", "LiteRtGetTensorWeights", {"lrt.LiteRtWeights()": "out"}),
    "a record": (
        "tensor.ranked_tensor_type",
        "LiteRtGetRankedTensorType",
        {"lrt.LiteRtRankedTensorType()": "out"},
    ),
}


def comparable(value):
    value = getattr(value, "raw", value)
    return value.layout.dimensions[:] if hasattr(value, "layout") else value


def main():
    import litert_c as lrt
    from litert_c.objects import Model

    model = Model.create_from_file(None, ROOT / "build/models/face_detection_short_range.tflite")
    op = model.subgraphs[0].ops[2]
    tensor = op.outputs[0]
    for work, (ours, function, ways) in ROWS.items():
        names = {"ctypes": ctypes, "lrt": lrt, "op": op, "tensor": tensor}
        names["handle"] = names[ours.partition(".")[0]].raw
        sides = [(ours, names)]
        for make, read in ways.items():
            kept, call = {**names, "out": eval(make, names)}, f"lrt.{function}(handle, out)"
            assert eval(call, kept) == lrt.kLiteRtStatusOk
            assert comparable(eval(read, kept)) == comparable(eval(ours, names))
            raw = f"if {call}: raise RuntimeError\n{read}"
            sides += [(f"out = {make}\n{raw}", names), (raw, kept)]
        rounds = take_turns(*(statement(*side, number=100) for side in sides), rounds=500)
        # Repeats this short are often undisturbed, so the quickest counts; so does the best way.
        mine, *others = map(min, rounds)
        made, reused = min(others[::2]), min(others[1::2])
        show(f"A property that gives {work}, beside the raw call", [mine], [made], 1.5)
        show("The same, if the raw call reuses its out-parameter", [mine], [reused])


if __name__ == "__main__":
    begin()
    main()
