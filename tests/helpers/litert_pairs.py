"""The world of litert_c for pairs.py, in which every object has something to lose."""

import re
from functools import cache, cached_property

import litert_c as lrt
import litert_world
import tiny_models
from litert_calls import check, get
from litert_world import setters
from pairs import Pairs, functions_of, views_of
from tflite_ffi import String

LONG = "a text that is too long to be stored in place"


@cache
def model():
    model = tiny_models.ModelBuilder()
    x, y, z = (model.tensor(name, [4], shapeSignature=[-1]) for name in "xyz")
    quantization = {"scale": [0.5] * 4, "zeroPoint": [0] * 4}
    weights = model.tensor("weights", [4], "INT8", data=b"four", quantization=quantization)
    model.operator("DEQUANTIZE", [weights], [model.tensor("unpacked", [4])])
    model.operator("ADD", [x, y], [z], "AddOptions")
    return model.subgraph([x, y], [z], "main").build()


def folder(text):
    value = lrt.LiteRtAny(type=lrt.kLiteRtAnyTypeString, str_value=text)
    return [lrt.LiteRtEnvOption(tag=lrt.kLiteRtEnvOptionTagDispatchLibraryDir, value=value)]


def first(these, others):
    return these | {key: each for key, each in others.items() if key not in these}


class World(Pairs, litert_world.World):
    VALUES = first(
        {
            "*SetDispatchAnnotation.value": LONG,
            "*AddEnvironmentOptions.overwrite": True,
            "*OptionsValue.tag": lrt.kLiteRtEnvOptionTagDispatchLibraryDir,
            "*ConfigsMapOption.key": "text",
            "*Layouts.update_allocation": True,
            "*Resize*.dims, *SetDumpTensorIds.ids": [8],
            "*GetProfilerEvents.num_events": 64,
            "*GetProfilerEvents.events": lambda _: lrt.ProfiledEventData.array(64),
            "*NextOpaqueOptions.options": lambda world: world.LiteRtOpaqueOptionsT,
            "*.input_buffers": lambda world: [world.buffer(), world.buffer()],
        },
        litert_world.World.VALUES,
    )
    COUNTS = first({"*.op_index": 2}, litert_world.World.COUNTS)
    SCENES = {
        "LiteRtRun*": ["same shape", "new shape"],
        # A list moves only when it is full.
        "*AddModelMetadata, LrtAdd*": ["1", "2", "3", "4"],
        "LiteRtGet*Option, LrtGet*, Lrt*OptionsGet*": [],
        "*": [""],
    }

    @classmethod
    def warm_up(cls):
        """Compile every getter once, and not in each child."""
        super().warm_up()
        for function in functions_of(cls):
            if re.fullmatch("LiteRtRunCompiledModel|LrtDestroy.*", function.name):
                world = cls(getattr(lrt, function.name))
                world.arguments(function.parameters)
                views_of(world)

    def _value(self, name, kind):
        if kind is String and self.name.startswith("Lrt") and name != "key":
            return LONG
        return super()._value(name, kind)

    def builder(self, type_name):
        options = super().builder(type_name)
        for setter, rest in setters(type_name) * int(self.scene or 1):
            if "Descriptor" not in setter.__name__:  # with one, a cache can have no path
                setter(options, *rest)
        if "Qualcomm" in type_name:
            check(lrt.LrtQualcommOptionsSetDumpTensorIds(options, [1, 2], 2))
        return options

    @property
    def LiteRtLayout(self):
        return lrt.LiteRtLayout(rank=1, dimensions=[2 if self.scene == "new shape" else 4])

    @cached_property
    def LiteRtEnvironmentT(self):
        env = super().LiteRtEnvironmentT
        check(lrt.LiteRtAddEnvironmentOptions(env, 1, folder(LONG), True))
        return env

    @cached_property
    def LiteRtModelT(self):
        data, create = model(), lrt.LiteRtCreateModelFromBuffer
        made = get(lrt.LiteRtModel, create, self.LiteRtEnvironmentT, data, len(data))
        for key in ["text", *"abc"][: int(self.scene) if self.scene.isdigit() else 1]:
            check(lrt.LiteRtAddModelMetadata(made, key, LONG.encode(), len(LONG)))
        return made

    @cached_property
    def LiteRtTensorBufferT(self):
        buffer = super().LiteRtTensorBufferT
        check(lrt.LiteRtSetTensorBufferEvent(buffer, self.event()))
        return buffer
