"""The kinds of processor that can run a model."""

import enum


class HardwareAccelerator(enum.IntFlag):
    """Join them with `|`. Without `CPU`, compiling fails unless the others take every operator."""

    CPU = 1
    GPU = 2
    NPU = 4
