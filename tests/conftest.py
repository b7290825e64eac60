import gc
import importlib
import os

import pytest
from hypothesis import HealthCheck, settings

from tflite_bindgen.support.locking import turn_at

# As NumPy is imported, OpenBLAS starts threads that spin for as long as the import itself takes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest_plugins = ["skips"]
pytest.register_assert_rewrite("prototypes", "random_records", "toolkit")

# Seeded and quick; PROPERTY_EXAMPLES=200 searches further.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("PROPERTY_EXAMPLES", "6")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Many tests run the collector, which need not go through all the modules and tests again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def one_cache_for_mypy(tmp_path_factory):
    """Each run of mypy would otherwise check the standard library and the runtime again."""
    os.environ["MYPY_CACHE_DIR"] = str(tmp_path_factory.mktemp("mypy"))


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The reference of every preset. The first worker that needs it builds it for all."""
    top = tmp_path_factory.getbasetemp()
    folder = (top.parent if "PYTEST_XDIST_WORKER" in os.environ else top) / "reference"
    with turn_at(folder, create=True):
        return importlib.import_module("whole_site").built_in(folder)


@pytest.fixture
def models():
    return importlib.import_module("feature_models")


@pytest.fixture
def tiny():
    return importlib.import_module("tiny_models")


@pytest.fixture(params=["tflite_numpy", "litert_numpy"])
def layer(request):
    return importlib.import_module(request.param)


@pytest.fixture(params=["tflite_numpy", "litert_numpy", "litert_numpy.CompiledModel"])
def load(request):
    """Loads a model, by its path or its content, in each of the three classes that run one."""
    package, _, compiled = request.param.partition(".")
    layer = importlib.import_module(package)

    def load(model, **options):
        is_content = isinstance(model, bytes)
        if compiled:
            make = layer.CompiledModel.from_buffer if is_content else layer.CompiledModel.from_file
            return make(model, **options)
        return layer.Interpreter(*((None, model) if is_content else (model,)), **options)

    load.name = request.param
    return load
