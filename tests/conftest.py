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
