import pytest

from toolkit import google


@pytest.fixture
def models():
    google()  # its schema builds the models
    import feature_models

    return feature_models


@pytest.fixture
def tiny():
    google()
    import tiny_models

    return tiny_models
