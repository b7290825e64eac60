"""The generator, the runtime and the manual know the same keys of a contract."""

import inspect
import re

from tflite_bindgen.presets.keys import KEYS
from tflite_bindgen.presets.statements import OF_RECORDS, OF_TYPES
from tflite_ffi import Package, Use
from tflite_ffi.calling.contract import Contract
from toolkit import ROOT

ANSWERS = {"in", "out", "in_out", "not_null", "one", "text", "opaque", "sized", "sized_in_bytes"}
"""The keys that answer `direction`, `nullable` or `extent`."""


def test_the_runtime_has_each_key_under_its_own_name():
    of_a_function = {
        *inspect.signature(Contract).parameters,
        *inspect.signature(Package.callback).parameters,
    }
    assert KEYS.keys() - ANSWERS - of_a_function - set(Use._fields) == set()


def test_the_manual_explains_each_key():
    explained = re.findall(r"`(\w+)(?:`| =)", (ROOT / "docs/contracts.md").read_text())
    assert {*KEYS, *OF_TYPES, *OF_RECORDS} - set(explained) == set()
