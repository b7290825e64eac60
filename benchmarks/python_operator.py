"""Times `invoke()` of an identity in Python, beside the builtin ABS in the same interpreter."""

import sys

from timing import begin, show, statement, take_turns
from workload import ROOT


def main():
    import numpy as np

    from tflite_numpy import CustomOp, Delegate, Interpreter

    sys.path.insert(0, str(ROOT / "examples"))
    import tiny_models

    def identity(x):
        return x

    class IdentityDelegate(Delegate):
        def supports(self, node):
            return True

        def run(self, node, x):
            return x

    def timer(name="Identity", **arguments):
        interpreter = Interpreter(model_content=tiny_models.one_operator(name), **arguments)
        x = np.float32([1, 2, 3, 4])
        assert (interpreter(x) == x).all()
        return statement("invoke()", {"invoke": interpreter.invoke}, 200)

    forms = {
        "An identity operator in Python": timer(custom_ops={"Identity": identity}),
        "The same with `shapes=`": timer(custom_ops=[CustomOp("Identity", identity, identity)]),
        "The same as a delegate": timer("ABS", experimental_delegates=[IdentityDelegate()]),
    }
    *ours, builtin = take_turns(*forms.values(), timer("ABS", xnnpack=False), rounds=50)
    for work, each in zip(forms, ours, strict=True):
        show(f"{work}, beside a builtin", each, builtin)


if __name__ == "__main__":
    begin()
    main()
