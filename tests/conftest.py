import importlib
import os

import pytest
from hypothesis import HealthCheck, settings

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
