"""Every record and enumerator of each release, against what gcc prints for the real headers."""

import ctypes

import pytest

from tflite_bindgen.model import ir
from tflite_bindgen.model.targets import host_name
from tflite_bindgen.releases.catalog import Catalog
from toolkit import RELEASES, c_prints, fetched, generate


@pytest.mark.parametrize("name", RELEASES)
def test_layouts_and_values(name, tmp_path):
    release, package, ours = fetched(name), generate(tmp_path, "--release", name), {}
    for each in release.recording()[host_name()].declarations:
        if isinstance(each, ir.Record) and each.layout:
            cls, c_type = getattr(package, ir.bare_name(each.name).replace(".", "_")), each.name
            if ir.is_unnamed(each.name):
                c_type = "__typeof__((({}*)0)->{})".format(*ir.bare_name(each.name).split(".", 1))
            ours |= {
                f"sizeof({c_type})": ctypes.sizeof(cls),
                f"_Alignof({c_type})": ctypes.alignment(cls),
            }
            for field in each.fields:
                ours[f"offsetof({c_type}, {field.name})"] = getattr(cls, field.name).offset
        elif isinstance(each, ir.Enum):
            ours |= {member.name: getattr(package, member.name) for member in each.members}
        elif isinstance(each, ir.Constant):
            ours[each.name] = getattr(package, each.name)
    source = (
        "".join(f'#include "{entry}"\n' for entry in release.pin.entries) + "int main(void) {\n"
    )
    source += "".join(
        f'printf(({each}) < 0 ? "%lld\\n" : "%llu\\n", (long long)({each}));\n' for each in ours
    )
    flags = [f"-I{release.include_dir}", *(f"-D{define}" for define in Catalog().preset.defines)]
    assert ours == dict(zip(ours, map(int, c_prints(tmp_path, source + "}", *flags)), strict=True))
    assert "offsetof(struct TfLiteTensor, dims_signature)" in ours


@pytest.mark.parametrize("name", RELEASES)
def test_every_release_generates_offline_a_package_whose_signatures_resolve(name, tmp_path):
    package = generate(tmp_path, "--release", name)
    functions = [
        each for name in package.__all__ if hasattr(each := getattr(package, name), "__wrapped__")
    ]
    assert len(functions) > 40
    for function in functions:
        for spelling in function.__wrapped__.__annotations__.values():
            assert getattr(spelling, "_kind_", spelling).name
