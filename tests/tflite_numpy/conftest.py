import pytest


@pytest.fixture
def models():
    import feature_models

    return feature_models


@pytest.fixture
def tiny():
    import tiny_models

    return tiny_models
