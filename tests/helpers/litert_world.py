"""Real objects for the sweep of litert_c."""

import contextlib
import ctypes
import os
import re
import tempfile
from functools import cache, cached_property, wraps

import litert_c as lrt
import model_writer
import tiny_models
from litert_calls import check, cpu_options, get, quiet_environment
from tflite_ffi import String
from world import REFUSALS, BaseWorld, aligned

OK, HOST = lrt.kLiteRtStatusOk, lrt.kLiteRtTensorBufferTypeHostMemory
OPTIONS = {
    "Reducer": "SUM MEAN REDUCEMAX REDUCEMIN REDUCEANY REDUCEALL",
    "Pool2D": "AVERAGEPOOL2D MAXPOOL2D L2POOL2D",
}
"""The operators whose table of options is not named after them."""

# The schema's numbers for the tables that model_writer.py lacks. They are written empty.
MORE_OPTIONS = """ResizeBilinear:15 SpaceToDepth:19 Squeeze:30 StridedSlice:32 Split:35
    TransposeConv:49 Pack:59 OneHot:61 Unpack:64 ResizeNearestNeighbor:74 LeakyRelu:75 MirrorPad:77
    SplitV:79 DepthToSpace:94 BatchMatMul:101 Cumsum:102 Conv3D:106 Gelu:116"""
for table, number in (each.split(":") for each in MORE_OPTIONS.split()):
    model_writer.TABLES.setdefault(f"{table}Options", "")
    model_writer.UNION_KINDS.setdefault(f"{table}Options", int(number))


@cache
def model_of(operator, scales=0):
    model = tiny_models.ModelBuilder()
    quantization = {"scale": [0.5] * scales, "zeroPoint": [0] * scales} if scales else None
    x, y, z = (
        model.tensor(name, [4], quantization=quantization, shapeSignature=[-1]) for name in "xyz"
    )
    tables = {name.upper(): name for name in model_writer.UNION_KINDS}
    shared = next((table for table, users in OPTIONS.items() if operator in users.split()), None)
    options = tables.get(f"{shared or operator}Options".upper())
    fields = {"newShape": [4]} if operator == "RESHAPE" else {}
    if operator == "RESHAPE":
        y = model.tensor("shape", [1], "INT32", data=(4).to_bytes(4, "little"))
    model.operator(operator, [x, y], [z], b"options" if operator == "Custom" else options, **fields)
    return model.subgraph([x, y], [z], "main").build()


@cache
def model_file():
    file = tempfile.NamedTemporaryFile()  # noqa: SIM115
    file.write(model_of("ADD"))
    file.flush()
    return file


def with_rank_beyond_its_dimensions(record):
    getattr(record, "layout", record).rank = 127
    return record


def environment_options(_):
    folder = lrt.LiteRtAny(type=lrt.kLiteRtAnyTypeString, str_value="no such folder")
    return [lrt.LiteRtEnvOption(tag=lrt.kLiteRtEnvOptionTagDispatchLibraryDir, value=folder)]


class World(BaseWorld):
    package, WRITTEN_FOR = lrt, ("litert", "litert-2.2.0")
    VALUES = {
        "*Environment*.num_options": 1,
        "LiteRt*Environment.options, *AddEnvironmentOptions.options, *EnvironmentCreate.options": (
            environment_options
        ),
        "*OptionsValue.tag": lrt.kLiteRtEnvOptionTagMinLoggerSeverity,
        "*.filename": lambda _: model_file().name,
        "*FromFd.fd": lambda _: model_file().fileno(),
        "*.buffer_addr": lambda _: model_of("ADD"),
        "*FromFd.size, *ModelFromBuffer.buffer_size": lambda _: len(model_of("ADD")),
        "*AddModelMetadata.metadata_buffer": b"four",
        "*AddModelMetadata.metadata_buffer_size": 4,
        "*AddModelMetadata.metadata_key": "another",
        "*.signatures": ["main"],
        "LiteRtSerialize*.num_signatures, *.num_output_buffers, *.num_layouts, *.dims_size": 1,
        "LiteRtSerialize*.options": lambda _: lrt.LiteRtModelSerializationOptions(1),
        "*InputTensor.input_name, *.tensor_name": "x_key",
        "*OutputTensor.output_name": "z_key",
        "*.signature_name": "main",
        "*.num_input_buffers": 2,
        "*.input_buffers": lambda world: [world.buffer(), world.buffer()],
        "*.output_buffers": lambda world: [world.buffer()],
        "*.dims, *SetDumpTensorIds.ids, *CreateTensorBufferRequirements*.strides": [4],
        "*SetDumpTensorIds.number_of_ids, *CreateTensorBufferRequirements*.num_*": 1,
        "*.supported_tensor_buffer_types": [HOST],
        "*WithAlignment.alignment": 64,
        "LiteRtCreate*_buffer_addr, *Binding.data": lambda _: aligned(16),
        "LiteRtCreate*buffer_size, *Binding.size_bytes, *CreateProfiler.size": 16,
        "*Managed*.buffer_type": HOST,
        "*.check_cancelled_func, *.payload_hash_func": lambda _: lambda _: 0,
        "LiteRtSet*.hardware_accelerators": lrt.kLiteRtHwAcceleratorCpu,
        "*.sync_fence_fd": lambda world: (
            os.eventfd(1) if "Create" in world.name else ctypes.c_int()
        ),
        "*GetProfilerEvents.num_events": 8,
        "*GetProfilerEvents.events": lambda _: lrt.ProfiledEventData.array(8),
        "*NextOpaqueOptions.options, *AppendOpaqueOptions.options, *PopOpaqueOptions.options": (
            lambda world: world.LiteRtOpaqueOptionsT
        ),
        "*.appended_options": lambda world: world.node("third"),
        "*FromToml.toml_*, *FromToml.payload": "",
    }
    COUNTS = {
        "*.signature_index, *.subgraph_index, *.op_index, *.use_index, *.type_index": 1,
        "*.output_index, *.output_idx, *.pattern_index, *.slot_index, *Option.index": 1,
        "*.input_index, *.input_idx": 2,
        "*.metric_index": 1,
        "*.graph_index": 0,
    }
    NULL_NEEDS = {"*ManagedEvent.env": {"type": lrt.LiteRtEventTypeCustom}}
    MISTAKES = {
        name: {"of rank 127": with_rank_beyond_its_dimensions}
        for name in ("const LiteRtLayout*", "const LiteRtRankedTensorType*")
    }
    FAILING = {
        "LiteRt*TensorBuffer*Gl*, *Ahwb, *IonBuffer, *DmaBufBuffer, *FastRpcBuffer, *ClMemory": (
            "it needs a GPU's driver, or Android"
        ),
        "*MetalMemory, *VulkanMemory, *WebGpuBuffer, *CustomTensorBufferHandle": "it needs a GPU",
        "*ManagedEvent, *SignalEvent, *etCustomEvent, *NativeEvent, *EglSync, *OpenClEvent": (
            "the world's events are file descriptors"
        ),
        "LiteRtGetMetric": "the CPU reports no metrics",
        "*SHLOComposite*, *BlockWiseQuantization, *UnrankedTensorType": "the models have none",
    }
    LEFT_OUT = {
        "LiteRtBuilder*, LiteRtPushOp": "only a compiler plug-in is given a builder or a list",
        "LiteRtCreateModelFromAllocation": "only C++ can make an allocation",
        "*FromAhwb, *FromOpenCl*, *FromEglSyncFence, *FromWebGpu*, *FromMetalMemory": (
            "it takes an object of a GPU's driver, or of Android"
        ),
    }

    @classmethod
    def warm_up(cls):
        """Compile the common calls once, and not in each child."""
        model_file()
        world = cls(lrt.LiteRtRunCompiledModel)
        assert world.LiteRtCompiledModelT and world.LiteRtOpT
        world.use()
        world.stranger_to(String)()

    def is_failure(self, result, function):
        return isinstance(result, lrt.LiteRtStatus) and result != OK

    def stranger_to(self, kind):
        if "LiteRtMetricsT" in kind.name:
            return cpu_options
        return lambda: get(lrt.LiteRtMetrics, lrt.LiteRtCreateMetrics)

    def use(self):
        if compiled := self.made("LiteRtCompiledModelT"):
            env = self.made("LiteRtEnvironmentT") or quiet_environment()
            x, y, z = (self.buffer(env) for _ in range(3))
            lrt.LiteRtRunCompiledModel(compiled, 0, 2, [x, y], 1, [z])

    def real(self, type_name):
        if type_name.startswith("Lrt") and hasattr(getattr(lrt, type_name), "_opaque_"):
            return self.builder(type_name)
        if re.match("LiteRt(Any|Metric$|Quantization|Unranked|TensorDefiningOp)", type_name):
            return getattr(lrt, type_name)()  # C fills it
        return super().real(type_name)

    def builder(self, type_name):
        """Return a builder with every option set, since a getter fails for one that is not."""
        family = type_name.removeprefix("Lrt").removesuffix("T")
        create = getattr(lrt, f"LrtCreate{family}", None) or getattr(
            lrt, f"Lrt{family}Create", None
        )
        if not create or self.is_later(create.__name__):
            options = super().real(type_name)
        else:
            options = get(getattr(lrt, type_name), create)
        for setter, rest in setters(type_name) if "Get" in self.name else ():
            # A cache is either a path or a descriptor.
            if not ("CachePath" in self.name and "Descriptor" in setter.__name__):
                setter(options, *rest)
        return options

    def buffer(self, env=None):
        create, env = lrt.LiteRtCreateManagedTensorBuffer, env or self.LiteRtEnvironmentT
        return get(lrt.LiteRtTensorBuffer, create, env, HOST, self.LiteRtRankedTensorType, 16)

    def node(self, name):
        create = lrt.LiteRtCreateOpaqueOptions
        return get(lrt.LiteRtOpaqueOptions, create, name, b"a = 1\0", lambda _: None)

    def event(self):
        create = lrt.LiteRtCreateEventFromSyncFenceFd
        return get(lrt.LiteRtEvent, create, self.LiteRtEnvironmentT, os.eventfd(1), True)

    @property
    def operator(self):
        """The operator whose options the function reads."""
        if "Custom" in self.name and "Get" in self.name:
            return "Custom"
        said = re.sub("LiteRt|Get", "", self.name).upper() if self.name.endswith("Option") else ""
        return max(filter(said.startswith, tiny_models.BUILTINS), key=len, default="ADD")

    @property
    def LiteRtLayout(self):
        return lrt.LiteRtLayout(rank=1, dimensions=[4])

    @property
    def LiteRtRankedTensorType(self):
        return lrt.LiteRtRankedTensorType(lrt.kLiteRtElementTypeFloat32, self.LiteRtLayout)

    @cached_property
    def LiteRtSchedulingInfo(self):
        return lrt.LiteRtSchedulingInfo()

    @cached_property
    def LiteRtCustomOpKernel(self):
        names = ("Init", "GetOutputLayouts", "Run", "Destroy")
        return lrt.LiteRtCustomOpKernel(**dict.fromkeys(names, lambda *_: OK))

    @cached_property
    def LiteRtCustomEventT(self):
        return lrt.LiteRtCustomEventT()

    @cached_property
    def LiteRtEnvironmentT(self):
        return quiet_environment()

    @cached_property
    def LiteRtEnvironmentOptionsT(self):
        getter = lrt.LiteRtGetEnvironmentOptions
        return get(lrt.LiteRtEnvironmentOptions, getter, self.LiteRtEnvironmentT)

    @cached_property
    def LiteRtModelT(self):
        scales = 4 if "PerChannel" in self.name else int("PerTensor" in self.name)
        data, create = model_of(self.operator, scales), lrt.LiteRtCreateModelFromBuffer
        model = get(lrt.LiteRtModel, create, self.LiteRtEnvironmentT, data, len(data))
        check(lrt.LiteRtAddModelMetadata(model, "text", b"four", 4))
        return model

    @cached_property
    def LiteRtOptionsT(self):
        options = cpu_options()
        create, payload = lrt.LiteRtCreateOpaqueOptions, b"error_reporter_mode = 2\n\0"
        if "Profile" in self.name:
            payload = b"enable_profiling = true\n" + payload
        node = get(lrt.LiteRtOpaqueOptions, create, "runtime_options_string", payload, id)
        check(lrt.LiteRtAddOpaqueOptions(options, node))
        return options

    @cached_property
    def LiteRtCompiledModelT(self):
        parts = self.LiteRtEnvironmentT, self.LiteRtModelT, self.LiteRtOptionsT
        compiled = get(lrt.LiteRtCompiledModel, lrt.LiteRtCreateCompiledModel, *parts)
        lrt.LiteRtCompiledModelSetDispatchAnnotation(compiled, 0, "text", "text")
        return compiled

    @cached_property
    def LiteRtSignatureT(self):
        return get(lrt.LiteRtSignature, lrt.LiteRtGetModelSignature, self.LiteRtModelT, 0)

    @cached_property
    def LiteRtSubgraphT(self):
        return get(lrt.LiteRtSubgraph, lrt.LiteRtGetModelSubgraph, self.LiteRtModelT, 0)

    @cached_property
    def LiteRtOpT(self):
        return get(lrt.LiteRtOp, lrt.LiteRtGetSubgraphOp, self.LiteRtSubgraphT, 0)

    @cached_property
    def LiteRtTensorT(self):
        return get(lrt.LiteRtTensor, lrt.LiteRtGetOpInput, self.LiteRtOpT, 0)

    @cached_property
    def LiteRtWeightsT(self):
        return get(lrt.LiteRtWeights, lrt.LiteRtGetTensorWeights, self.LiteRtTensorT)

    @cached_property
    def LiteRtTensorBufferT(self):
        buffer = self.buffer()
        if "Unlock" in self.name:
            mode = lrt.kLiteRtTensorBufferLockModeRead
            check(lrt.LiteRtLockTensorBuffer(buffer, lrt.PointerPointer(1), mode))
        if self.name == "LiteRtGetTensorBufferEvent":
            check(lrt.LiteRtSetTensorBufferEvent(buffer, self.event()))
        return buffer

    @cached_property
    def LiteRtTensorBufferRequirementsT(self):
        create = lrt.LiteRtCreateTensorBufferRequirements
        return get(lrt.LiteRtTensorBufferRequirements, create, 1, [HOST], 16, 0, None)

    @cached_property
    def LiteRtEventT(self):
        return self.event()

    @cached_property
    def LiteRtMetricsT(self):
        return get(lrt.LiteRtMetrics, lrt.LiteRtCreateMetrics)

    @cached_property
    def LiteRtProfilerT(self):
        if "Summary" in self.name:
            getter = lrt.LiteRtCompiledModelGetProfiler
            return get(lrt.LiteRtProfiler, getter, self.LiteRtCompiledModelT)
        return get(lrt.LiteRtProfiler, lrt.LiteRtCreateProfiler, 8)

    @cached_property
    def LiteRtOpaqueOptionsT(self):
        first = self.node("text")
        check(lrt.LiteRtAppendOpaqueOptions(first, self.node("second")))
        check(lrt.LiteRtSetOpaqueOptionsHash(first, lambda _: 7))
        return first


@cache
def setters(type_name):
    """Return each setter of a builder, with values for its other parameters."""
    found = []
    for name in lrt.__all__:
        if re.match(r"Lrt(Set|Add|\w+OptionsSet)", name) and lrt.load().exports(name):
            first, *rest, _ = getattr(lrt, name).__annotations__.values()
            if repr(first) == f"{type_name}*":
                values = {"const char*": "text", "void*": None, "const int32_t*": None}
                setter = getattr(lrt, name)
                setter = if_it_fits(setter) if World.is_later(name) else setter
                found.append((setter, [values.get(repr(each), 0) for each in rest]))
    return found


def if_it_fits(setter):
    """A later setter may take what the world has no value for. Its option then stays unset."""

    @wraps(setter)
    def call(*values):
        with contextlib.suppress(*REFUSALS):
            setter(*values)

    return call
