"""How a Qualcomm NPU runs a model."""

import dataclasses
import enum
from collections.abc import Sequence


class QualcommLogLevel(enum.IntEnum):
    """How much Qualcomm's libraries log."""

    OFF = 0
    """Nothing."""
    ERROR = 1
    """Errors."""
    WARN = 2
    """Warnings too."""
    INFO = 3
    """Progress too."""
    VERBOSE = 4
    """Details too."""
    DEBUG = 5
    """Everything."""


class QualcommHtpPerformanceMode(enum.IntEnum):
    """How the tensor processor trades power for speed."""

    DEFAULT = 0
    """Leaves the choice to the driver."""
    SUSTAINED_HIGH_PERFORMANCE = 1
    """A high speed that can be kept up."""
    BURST = 2
    """The highest speed, for a short while."""
    HIGH_PERFORMANCE = 3
    """A high speed."""
    POWER_SAVER = 4
    """Saves power."""
    LOW_POWER_SAVER = 5
    """Slower and thriftier than `POWER_SAVER`."""
    HIGH_POWER_SAVER = 6
    """Quicker than `POWER_SAVER`."""
    LOW_BALANCED = 7
    """Slower and thriftier than `BALANCED`."""
    BALANCED = 8
    """Midway between speed and thrift."""
    EXTREME_POWER_SAVER = 9
    """The least power."""


class QualcommDspPerformanceMode(enum.IntEnum):
    """How the signal processor trades power for speed."""

    DEFAULT = 0
    """Leaves the choice to the driver."""
    SUSTAINED_HIGH_PERFORMANCE = 1
    """A high speed that can be kept up."""
    BURST = 2
    """The highest speed, for a short while."""
    HIGH_PERFORMANCE = 3
    """A high speed."""
    POWER_SAVER = 4
    """Saves power."""
    LOW_POWER_SAVER = 5
    """Slower and thriftier than `POWER_SAVER`."""
    HIGH_POWER_SAVER = 6
    """Quicker than `POWER_SAVER`."""
    LOW_BALANCED = 7
    """Slower and thriftier than `BALANCED`."""
    BALANCED = 8
    """Midway between speed and thrift."""


class QualcommProfiling(enum.IntEnum):
    """How much Qualcomm's profiler records."""

    OFF = 0
    """Nothing."""
    BASIC = 1
    """Totals."""
    DETAILED = 2
    """Figures for each operator too."""
    LINTING = 3
    """Qualcomm's "linting" report, which shows what holds operators up."""
    OPTRACE = 4
    """A trace of the operators."""


class QualcommOptimizationLevel(enum.IntEnum):
    """Whether compiling or running should be quick."""

    OPTIMIZE_FOR_INFERENCE = 0
    """Quick runs."""
    OPTIMIZE_FOR_PREPARE = 1
    """Quick compiling."""
    OPTIMIZE_FOR_INFERENCE_O3 = 2
    """Quick runs, with the compiler's greatest effort."""


class QualcommGraphPriority(enum.IntEnum):
    """A model's rank among those that share the processor."""

    DEFAULT = 0
    """Leaves the choice to the driver."""
    LOW = 1
    """Behind the others."""
    NORMAL = 2
    """The usual rank."""
    NORMAL_HIGH = 3
    """Between `NORMAL` and `HIGH`."""
    HIGH = 4
    """Ahead of the others."""


class QualcommBackend(enum.IntEnum):
    """Which of Qualcomm's processors runs the model."""

    UNDEFINED = 0
    """None is chosen."""
    GPU = 1
    """The graphics processor."""
    HTP = 2
    """The tensor processor."""
    DSP = 3
    """The signal processor."""
    IR = 4
    """No processor: the model is written out in Qualcomm's intermediate form."""


class QualcommGraphIOTensorMemType(enum.IntEnum):
    """How inputs and outputs reach the processor."""

    RAW = 0
    """As plain memory."""
    MEM_HANDLE = 1
    """As handles of memory that is registered with the driver."""


@dataclasses.dataclass
class QualcommOptions:
    """Options that go to Qualcomm's plug-in as they are.

    None, "" and a negative number keep its defaults. Their effect is the plug-in's business, and
    has not been tried on its hardware.
    """

    LOG_LEVEL = QualcommLogLevel
    """Another name for `QualcommLogLevel`."""
    HTP_PERFORMANCE_MODE = QualcommHtpPerformanceMode
    """Another name for `QualcommHtpPerformanceMode`."""
    DSP_PERFORMANCE_MODE = QualcommDspPerformanceMode
    """Another name for `QualcommDspPerformanceMode`."""
    PROFILING = QualcommProfiling
    """Another name for `QualcommProfiling`."""
    OPTIMIZATION_LEVEL = QualcommOptimizationLevel
    """Another name for `QualcommOptimizationLevel`."""
    GRAPH_PRIORITY = QualcommGraphPriority
    """Another name for `QualcommGraphPriority`."""
    BACKEND = QualcommBackend
    """Another name for `QualcommBackend`."""
    GRAPH_IO_TENSOR_MEM_TYPE = QualcommGraphIOTensorMemType
    """Another name for `QualcommGraphIOTensorMemType`."""

    log_level: QualcommLogLevel | None = None
    """How much Qualcomm's libraries log."""
    htp_performance_mode: QualcommHtpPerformanceMode | None = None
    """How the tensor processor trades power for speed."""
    dsp_performance_mode: QualcommDspPerformanceMode | None = None
    """How the signal processor trades power for speed."""
    use_int64_bias_as_int32: bool | None = None
    """Whether 64-bit biases are narrowed to 32 bits."""
    enable_weight_sharing: bool | None = None
    """Whether subgraphs keep one copy of the weights that they have in common."""
    use_conv_hmx: bool | None = None
    """Whether shallow convolutions use the matrix unit, which can cost accuracy."""
    use_fold_relu: bool | None = None
    """Whether a ReLU is merged into the convolution before it."""
    profiling: QualcommProfiling | None = None
    """How much Qualcomm's profiler records."""
    dump_tensor_ids: Sequence[int] | None = None
    """The indices of inner tensors to give out for debugging."""
    ir_json_dir: str = ""
    """A folder to write the compiled graph to, as JSON."""
    dlc_dir: str = ""
    """A folder to write the compiled graph to, as a DLC file."""
    vtcm_size: int | None = None
    """How much of the tensor processor's own quick memory to use."""
    num_hvx_threads: int | None = None
    """How many threads the vector unit uses."""
    optimization_level: QualcommOptimizationLevel | None = None
    """Whether compiling or running should be quick."""
    graph_priority: QualcommGraphPriority | None = None
    """The model's rank among those that share the processor."""
    backend: QualcommBackend | None = None
    """Which processor runs the model."""
    saver_output_dir: str = ""
    """A folder in which to record the calls of Qualcomm's library."""
    graph_io_tensor_mem_type: QualcommGraphIOTensorMemType | None = None
    """How inputs and outputs reach the processor."""
    enable_just_in_time: bool | None = None
    """Whether the compiled graph goes to the runtime in memory, without being serialized."""
    qnn_lib_dir: str = ""
    """The folder of Qualcomm's libraries for the host."""
    dsp_skel_dir: str = ""
    """The folder of Qualcomm's libraries for the signal or tensor processor."""
