"""The record that holds each builtin operator's parameters."""

from __future__ import annotations

import functools

import tensorflowlite as tfl

# Most operators have a record of their own name: ARG_MAX has TfLiteArgMaxParams. These do not.
_OTHER_RECORDS = {
    "Conv": "CONV_2D",
    "Conv3D": "CONV_3D CONV_3D_TRANSPOSE",
    "DepthwiseConv": "DEPTHWISE_CONV_2D",
    "L2Norm": "L2_NORMALIZATION",
    "LocalResponseNorm": "LOCAL_RESPONSE_NORMALIZATION",
    "MirrorPadding": "MIRROR_PAD",
    "Pool": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "Random": "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM",
    "Reducer": "MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
}
_STEMS = {op: stem for stem, ops in _OTHER_RECORDS.items() for op in ops.split()}


@functools.cache
def params_record(op: str) -> type[tfl.Pointer] | None:
    """Return the class of a builtin's parameters, if the headers declare one."""
    wanted = f"TfLite{_STEMS.get(op, op.replace('_', ''))}Params".lower()
    return next((getattr(tfl, name) for name in dir(tfl) if name.lower() == wanted), None)
