"""How the GPU runs a model."""

import dataclasses


@dataclasses.dataclass
class GpuOptions:
    """Options for the operators that run on the GPU."""

    enforce_f32: bool = True
    """Compute in float32. False allows float16, which is quicker, but overflows above 65,504."""
    constant_tensor_sharing: bool = False
    """Upload a weight once, however many subgraphs use it."""
    infinite_float_capping: bool = False
    """Use the largest finite number for an infinite input of softmax or padding."""
    benchmark_mode: bool = False
    """Leave out the optimizations that a benchmark does not need."""
    allow_src_quantized_fc_conv_ops: bool = False
    """Let large layers quantize their inputs. It needs `constant_tensor_sharing`."""
    hint_waiting_for_completion: bool = False
    """Wait for the device at the end of each run."""
