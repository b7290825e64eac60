"""Both distributions, each in a clean environment outside the checkout."""

import email
import re
import shutil
import sys
import tarfile
import zipfile

import pytest
import tomli
from packaging.requirements import Requirement
from packaging.version import Version

from tflite_bindgen import __version__
from tflite_bindgen.support.dependencies import REQUIREMENTS
from toolkit import (
    LITERT_LIBRARIES,
    ROOT,
    fetched,
    google,
    litert_library,
    model,
    need,
    python,
    run,
    snapshot,
)

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
PACKAGES = {
    *("tensorflowlite", "litert_c"),
    *("tflite_ffi", "tflite_shared", "tflite_numpy", "litert_numpy", "tflite_freeze"),
}
FACES = "face_detection_short_range"


def project(folder):
    return tomli.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


class Environment:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "clean env"
        self.python, self.command = (self.root / "bin" / e for e in ("python", "tflite-bindgen"))
        self.succeed(sys.executable, "-m", "venv", "--without-pip", self.root)

    def run(self, *command, **variables):
        ours = ("PYTHONPATH", "TFLITE_BINDGEN_CACHE", "TENSORFLOWLITE_LIBRARY", "LITERT_C_LIBRARY")
        clean = dict.fromkeys(ours, "") | {"XDG_CACHE_HOME": self.folder / "cache"}
        clean["PYTHONDONTWRITEBYTECODE"] = ""  # so that only what runs is compiled, and once
        return run(*command, cwd=self.folder, env=clean | variables)

    def succeed(self, *command, **variables):
        done = self.run(*command, **variables)
        assert done.status == 0, done.out + done.err
        return done.out

    def install(self, *arguments):
        pip = (sys.executable, "-m", "pip", "--python", self.python)
        self.succeed(*pip, "install", "--no-compile", *arguments)

    def installed(self):
        found = self.root.glob("lib/*/site-packages/*.dist-info")
        return {each.name.partition("-")[0] for each in found}

    def runs_the_manual_of(self, extra):
        """Run each example, and each page's snippets, that this extra is for."""
        (self.folder / "build").mkdir()
        (self.folder / "build" / "models").symlink_to(model(FACES).parent)
        examples = shutil.copytree(ROOT / "examples", self.folder / "examples")
        is_litert = extra == "litert"
        for example in EXAMPLES:
            if example.name == "find_faces.py":  # No extra but `dev` brings Pillow.
                done = self.run(self.python, examples / example.name, "--help")
                assert done.status == 1 and done.err.endswith("Run: pip install pillow\n")
            elif ("import litert_" in example.read_text(encoding="utf-8")) == is_litert:
                name = "face_detection_full_range_sparse" if "sparse" in example.name else FACES
                printed = self.succeed(self.python, examples / example.name, model(name))
                assert "(1, 896, 16)" in printed or not example.name.startswith("run_")
        for page in ("litert", "metadata", "accelerators", "interpreter", "operators", "models"):
            text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
            program, layer = "", None
            for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
                layer = next(iter(re.findall(r"^from (\w+)_numpy ", block, re.MULTILINE)), layer)
                program += block if (layer == "litert") == is_litert else ""
            if program:
                assert f'pip install ".[{extra}]"' in text
                self.succeed(self.python, "-c", program, PYTHONPATH="examples")


@pytest.fixture
def clean(tmp_path):
    return Environment(tmp_path)


def build(source, folder):
    """Return a wheel that is built from the sdist."""
    done = run(sys.executable, "-m", "build", source, "-o", folder, env={"PYTHONPATH": ""})
    assert done.status == 0, done.out + done.err
    (wheel,), (sdist,) = (folder.glob(f"*.{each}") for each in ("whl", "tar.gz"))
    with zipfile.ZipFile(wheel) as built, tarfile.open(sdist) as archive:
        names = [*built.namelist(), *archive.getnames()]
    unwanted = (".so", ".tflite", ".pyc")
    assert not [each for each in names if "/include/" in each or each.endswith(unwanted)]
    return wheel


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("full"))


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    return build(ROOT / "light", tmp_path_factory.mktemp("light"))


def test_the_full_wheel_does_everything_away_from_the_checkout(clean, full, tmp_path):
    succeed, python, command = clean.succeed, clean.python, clean.command
    clean.install("--no-deps", full)
    assert (
        succeed(python, "-c", "import tensorflowlite as t; print(t.TfLiteIntArray(data=[7]).size)")
        == "1\n"
    )

    clean.install(f"{full}[runtime]")
    (tmp_path / "point.h").write_text("#include <stdint.h>\nstruct point { int32_t x, y; };")
    succeed(command, "generate", "point.h", "--standalone", "-o", "points")
    succeed(command, "generate", "--release", "tf-2.9", "-o", "old")
    succeed(command, "generate", "--check")
    assert succeed(python, "-c", "import old, points; print(points.point.sizeof())") == "8\n"
    assert "TfLiteAllocator" in succeed(
        command, "diff", "litert-2.1.6", "litert-2.2.0", "--fail-on=never"
    )
    clean.runs_the_manual_of("runtime")
    succeed(command, "reference", "--release", "tf-2.9", "-o", "site")
    assert "pip install" in (tmp_path / "site" / "manual-install.html").read_text(encoding="utf-8")

    release, installed = fetched("tf-2.9"), snapshot(clean.root)
    succeed(command, "fetch", release.name)
    cached = tmp_path / "cache" / "tflite-bindgen" / release.name / "include"
    assert snapshot(cached) == snapshot(release.include_dir)
    assert snapshot(clean.root) == installed


@pytest.mark.matrix
def test_the_full_wheel_with_litert(clean, full):
    google()
    clean.install(f"{full}[litert]")
    assert any(clean.root.glob(f"lib/*/*/ai_edge_litert-{versions_tested()[-1]}.dist-info"))
    clean.runs_the_manual_of("litert")


@pytest.mark.matrix
def test_the_generator_says_how_to_get_what_it_lacks(clean, full, tmp_path):
    def complaint(*flags):
        done = clean.run(clean.command, "generate", "a.h", "-o", "a", *flags)
        assert (done.status, "internal error" in done.err) == (2, False), done.err
        return done.err

    (tmp_path / "a.h").write_text("int a(void);")
    clean.install("--no-deps", full)
    assert 'pip install "' in complaint()
    clean.install(REQUIREMENTS["jinja2"], REQUIREMENTS["tomli"])
    for targets in (["--target=linux-x86_64"], []):
        assert f'pip install "{REQUIREMENTS["clang"]}"' in complaint(*targets)
    assert 'pip install "pycparser' in complaint("--frontend=pycparser")
    clean.install(REQUIREMENTS["clang"])
    clean.succeed(clean.command, "generate", "a.h", "-o", "a")


@pytest.mark.matrix
def test_the_light_wheel_is_the_full_ones_packages_and_no_more(light, full):
    assert light.name == f"tflite_bindings-{__version__}-py3-none-any.whl"
    assert light.stat().st_size < 2_000_000
    ours, whole = (zipfile.ZipFile(each) for each in (light, full))
    with ours, whole:
        files = {each for each in ours.namelist() if ".dist-info/" not in each}
        assert files == {each for each in whole.namelist() if each.split("/")[0] in PACKAGES}
        info = f"tflite_bindings-{__version__}.dist-info"
        for name in ("LICENSE", "NOTICE"):
            assert ours.read(f"{info}/licenses/{name}") == (ROOT / name).read_bytes()
        needs = email.message_from_bytes(ours.read(f"{info}/METADATA")).get_all("Requires-Dist")
    assert all("extra ==" in each for each in needs)


@pytest.mark.matrix
def test_with_no_library_the_first_call_says_where_to_get_one(clean, light):
    clean.install(light)
    assert clean.installed() == {"tflite_bindings"}
    clean.succeed(clean.python, "-c", "import tensorflowlite, litert_c")
    clean.install(f"{light}[numpy]")
    assert clean.installed() == {"tflite_bindings", "numpy", "flatbuffers"}
    for call, package in [
        ("import tflite_numpy as m; m.Interpreter", "litert-lm-api"),
        ("import litert_numpy as m; m.CompiledModel.from_file", "ai-edge-litert"),
    ]:
        done = clean.run(clean.python, "-c", f"{call}({str(model(FACES))!r})")
        assert "LibraryNotFoundError" in done.err
        assert f"pip install {package}" in done.err


@pytest.mark.matrix
def test_the_light_install_from_a_git_url(clean, tmp_path):
    repository = tmp_path / "repository"
    for part in ("light", "generator", "generated", "runtime"):
        shutil.copytree(ROOT / part, repository / part, ignore=shutil.ignore_patterns("__py*"))
    git = (need("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.invalid")
    for command in ("init -q", "add .", "commit -qm tree"):
        clean.succeed(*git, *command.split())
    url = repository.as_uri().replace("file://", "file://localhost")  # an older pip wants a host
    clean.install(f"tflite-bindings[runtime] @ git+{url}#subdirectory=light")
    assert clean.installed() == {"tflite_bindings", "numpy", "flatbuffers", "litert_lm_api"}
    clean.runs_the_manual_of("runtime")


@pytest.mark.matrix
def test_the_light_install_from_its_folder(clean):
    google()
    clean.install(f"{ROOT / 'light'}[litert]")
    assert not {"libclang", "jinja2", "pycparser"} & clean.installed()
    clean.runs_the_manual_of("litert")


def test_what_stands_twice_agrees():
    whole, part = project(ROOT), project(ROOT / "light")
    assert part["optional-dependencies"].items() <= whole["optional-dependencies"].items()
    assert part["requires-python"] == whole["requires-python"]
    assert part["entry-points"] == whole["entry-points"]
    assert {each.partition(";")[0] for each in whole["dependencies"]} <= {*REQUIREMENTS.values()}


def litert_versions(extra):
    needs = map(Requirement, project(ROOT)["optional-dependencies"][extra])
    return next(each.specifier for each in needs if each.name == "ai-edge-litert")


def versions_tested():
    (installed,) = litert_versions("dev")
    fetched = (re.fullmatch(r"ai-edge-litert-(.+)", each) for each in LITERT_LIBRARIES)
    versions = {installed.version, *(each[1] for each in fetched if each)}
    return sorted(versions, key=Version)


def test_the_range_of_litert_is_from_the_oldest_to_the_newest_that_is_tested():
    allowed, tested = litert_versions("litert"), versions_tested()
    assert list(allowed.filter(tested)) == tested
    assert {f">={tested[0]}", f"<={tested[-1]}"} <= set(map(str, allowed))


@pytest.mark.matrix
def test_each_version_of_litert_that_pip_may_choose_is_tested():
    google()
    done = run(sys.executable, "-m", "pip", "index", "versions", "ai-edge-litert")
    assert done.status == 0, done.err
    published = re.search(r"Available versions: (.*)", done.out)[1].split(", ")
    assert sorted(litert_versions("litert").filter(published), key=Version) == versions_tested()


# Up to 2.2.0, reading a result from the software driver fails when the machine is busy.
@pytest.mark.matrix
@pytest.mark.parametrize("version", versions_tested()[2:-1])
def test_an_older_litert_that_is_allowed_runs_on_a_gpu(version):
    driver = next((ROOT / "build" / "lavapipe").glob("share/vulkan/icd.d/lvp_*.json"), None)
    code = f"""
        import numpy as np
        from litert_numpy import CompiledModel, HardwareAccelerator as On
        image, path = np.ones((1, 128, 128, 3), np.float32), {str(model(FACES))!r}
        cpu, gpu = (CompiledModel.from_file(path, each)(image)[1] for each in (On.CPU, On.GPU))
        np.testing.assert_allclose(gpu, cpu, atol=0.01)
    """
    python(
        code,
        LITERT_C_LIBRARY=litert_library(f"ai-edge-litert-{version}"),
        VK_ICD_FILENAMES=driver or pytest.skip("there is no Vulkan driver; run make test-gpu"),
    )


@pytest.mark.parametrize(
    ("system", "machine", "python", "extras"),
    [
        ("linux", "x86_64", "3.10", "runtime litert"),
        ("linux", "aarch64", "3.14", "runtime litert"),
        ("linux", "x86_64", "3.15", "runtime"),
        ("linux", "armv7l", "3.11", ""),
        ("linux", "riscv64", "3.11", ""),
        ("android", "aarch64", "3.13", "runtime"),
        ("darwin", "arm64", "3.12", "runtime litert"),
        ("darwin", "x86_64", "3.12", ""),
        ("win32", "AMD64", "3.12", "runtime litert"),
        ("win32", "ARM64", "3.10", ""),
        ("win32", "ARM64", "3.11", "litert"),
        ("freebsd14", "amd64", "3.11", ""),
    ],
)
def test_an_extra_asks_for_a_library_only_where_it_has_a_wheel(system, machine, python, extras):
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    with_library = {
        extra
        for extra, needs in project(ROOT / "light")["optional-dependencies"].items()
        for each in map(Requirement, needs)
        if each.marker and each.marker.evaluate(platform)
    }
    assert with_library == set(extras.split())
