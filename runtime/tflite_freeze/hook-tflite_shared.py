"""Adds ml_dtypes if it is installed, since the dtype of a bfloat16 tensor depends on that."""

import importlib.util

hiddenimports = ["ml_dtypes"] if importlib.util.find_spec("ml_dtypes") else []
