import pytest

from toolkit import DATA, bindgen


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--release", "tf-0"], "unknown release 'tf-0'; recorded: "),
        (["gone.h"], "gone.h: no such file"),
        ([DATA], "is not a file"),
        ([DATA / "mixer.h", "-I", "gone"], "no such include folder"),
        ([DATA / "mixer.h", "-D", "1=2"], "expected NAME"),
        ([DATA / "mixer.h", "--config", "gone.toml"], "gone.toml: No such file"),
    ],
)
def test_bad_arguments(tmp_path, refused, arguments, cause):
    assert cause in refused("generate", *arguments)


def test_the_folder_must_be_an_import_name(tmp_path):
    assert "import name" in bindgen("generate", DATA / "mixer.h", "-o", tmp_path / "my-package").err
