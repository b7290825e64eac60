import dataclasses

import pytest

from tflite_bindgen.model import ir


def test_types_with_the_same_items_differ():
    number = ir.Primitive("int")
    types = {number, ir.Named("int"), ir.Pointer(number, True), ir.Array(number, 1)}
    assert len(types) == 4


def test_a_declaration_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        ir.Record(name="struct s", header="a.h").union = True
