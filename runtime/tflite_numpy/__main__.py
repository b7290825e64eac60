"""`python -m tflite_numpy SCRIPT`: runs a program that imports Google's interpreter on ours."""

from tflite_shared.launcher import launch

from . import install_aliases

if __name__ == "__main__":
    launch("tflite_numpy", install_aliases)
