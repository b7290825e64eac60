"""Real objects for the sweep of tensorflowlite."""

import re
import tempfile
from functools import cache, cached_property

import tensorflowlite as tfl
import tiny_models
from world import BaseWorld, aligned

OK = tfl.kTfLiteOk
FOR_DELEGATES = "ExecutionPlan|NodeAndRegistration|ReplaceNode|SubgraphContext|Skippable"
"""What a context allows only while a delegate prepares."""


@cache
def model_of(operator):
    model = tiny_models.ModelBuilder()
    x, y, z = (model.tensor(name, [4], shapeSignature=[-1]) for name in "xyz")
    model.tensor("state", [4], isVariable=True)
    model.tensor("words", [1], "STRING")
    model.operator(operator, [x, y], [z], "AddOptions" if operator == "ADD" else b"options")
    model.model["metadata"] = [{"name": "text", "buffer": 1}]
    model.model["buffers"].append({"data": b"four"})
    model.subgraph([x, y], [z], "main")
    unused = [model.tensor("unused", [4])]
    return model.subgraph(unused, unused).build()


@cache
def model_file(operator="ADD"):
    file = tempfile.NamedTemporaryFile()  # noqa: SIM115
    file.write(model_of(operator))
    file.flush()
    return file


def ints(*values):
    array = tfl.TfLiteIntArrayCreate(len(values))
    array.data[:] = values
    return array


def loose_tensor(_=None):
    """Return a tensor of no interpreter, whose parts C allocated."""
    tensor = tfl.TfLiteTensor(
        type=tfl.kTfLiteFloat32, allocation_type=tfl.kTfLiteDynamic, dims=ints(4)
    )
    assert tfl.TfLiteTensorRealloc(16, tensor) == OK
    return tensor


def with_size_beyond_its_data(array):
    array.size = 10**8
    return array


def made_in_python(array):
    return with_size_beyond_its_data(type(array)(data=list(array.data)))


def returning(value):
    return lambda _: lambda *_: value


class World(BaseWorld):
    package, WRITTEN_FOR = tfl, ("tflite", "litert-2.2.0")
    VALUES = {
        "*.model_data": lambda _: model_of("ADD"),
        "*.model_size": lambda _: len(model_of("ADD")),
        "*.model_path": lambda _: model_file().name,
        "*.signature_key": "main",
        "*.input_name": "x_key",
        "*.output_name": "z_key",
        "*.input_dims, *.b_data, *SetTemporaries.temporaries": [4],
        "*.input_dims_size, *.b_size, *.str_array_len, *SetTemporaries.num_temporaries": 1,
        "*.*_version, *.version": 1,
        "*.input_data": bytes(16),
        "*.output_data": lambda _: bytearray(16),
        "*put_data_size, *.num_bytes, *Reset.size": 16,
        "*.str_array": ["four"],
        "*.str_n_len": [4],
        "*WriteString.str": b"four",
        "*WriteString.len": 4,
        "*.prepare, *.invoke": returning(OK),
        "*SizeOfType.type, *SetType.type, *Reset.type": tfl.kTfLiteFloat32,
        "*.allocation_type": tfl.kTfLiteDynamic,
        "*Reset.buffer": lambda _: tfl.BytePointer.cast(tfl.Pointer.malloc(16)).limit(16),
        "*BuilderSetData.data": lambda _: tfl.Pointer.malloc(1),
        "*Free.t, *WithAllocator.t, *Reset.tensor, *TensorCopy.dst, *TensorClone.src": loose_tensor,
        "*Realloc*.tensor, *MaybeCopy*.tensor": loose_tensor,
        "*WithAllocator.allocator": lambda _: None,
        "*.nodes_to_replace": lambda _: ints(0),
        "*NodeAndRegistration.node": lambda _: tfl.PointerPointer(1),
        "*SetBufferHandle.buffer_handle, *.subgraph_index": 1,
    }
    COUNTS = {
        "*.subgraph_index, *.input_index, *NodeGetInput.index, *.index_of_input": 2,
        "*.output_index, *NodeGetOutput.index, *.index_of_output, *.signature_index": 1,
        "*.dim_index, *.variable_index, *.node_index, *GetString.index": 1,
        "*.tensor_index, *Tensor.index": 5,
    }
    NULL_NEEDS = {"*SetBufferHandle.delegate": {"buffer_handle": tfl.kTfLiteNullBufferHandle}}
    MISTAKES = {
        f"{const}TfLite{kind}Array*": {
            "from C with too large a size": with_size_beyond_its_data,
            "from Python with too large a size": made_in_python,
        }
        for const in ("", "const ")
        for kind in ("Int", "Float")
    }
    LEFT_OUT = {
        "TfLiteOpaqueContextReportErrorVa": "only C can make a va_list",
    }
    HARMLESS = {"*ArrayFree: * from C with too large a size": "freeing does not read the size"}

    @classmethod
    def warm_up(cls):
        """Compile the common calls once, and not in each child."""
        model_file(), model_file("Custom")
        world = cls(tfl.TfLiteOpaqueTensorType)
        world.at_its_moment(lambda: world.TfLiteOpaqueTensor)
        world.use()

    def is_failure(self, result, function):
        if isinstance(result, tfl.TfLiteStatus):
            return result != OK
        gives_pointer = repr(function.__annotations__["return"]).endswith("*")
        may_be_empty = re.search("UserData|BuiltinData|ThreadPool", self.name)
        return result is None and not may_be_empty if gives_pointer else result == -1

    def stranger_to(self, kind):
        if "Builder" in kind.name:
            return tfl.TfLiteInterpreterOptionsCreate
        return tfl.TfLiteOpaqueTensorBuilderCreate

    def use(self):
        if options := self.made("TfLiteInterpreterOptions"):
            model = tfl.TfLiteModelCreateFromFile(model_file().name)
            vars(self).setdefault("TfLiteInterpreter", tfl.TfLiteInterpreterCreate(model, options))
        interpreter = self.made("TfLiteInterpreter")
        if interpreter and tfl.TfLiteInterpreterAllocateTensors(interpreter) == OK:
            tfl.TfLiteInterpreterInvoke(interpreter)

    def at_its_moment(self, call):
        if not re.search("Opaque(Context|Node|Tensor(?!Builder))|WithThreadpool", self.name):
            return call()
        results = []

        def prepare(context, node, *_):
            if not results:
                self.context, self.node = context, node
                results.append(call())
            return OK

        options = tfl.TfLiteInterpreterOptionsCreate()
        operator = tfl.TfLiteOperatorCreate(tfl.kTfLiteBuiltinCustom, "Custom", 1, None)
        tfl.TfLiteOperatorSetInvoke(operator, lambda *_: OK)
        if re.search(FOR_DELEGATES, self.name):
            builder = tfl.TfLiteOpaqueDelegateBuilder(Prepare=prepare)
            self.TfLiteOpaqueDelegateStruct = tfl.TfLiteOpaqueDelegateCreate(builder)
            tfl.TfLiteInterpreterOptionsAddDelegate(options, self.TfLiteOpaqueDelegateStruct)
        else:
            tfl.TfLiteOperatorSetPrepare(operator, prepare)
        tfl.TfLiteInterpreterOptionsAddOperator(options, operator)
        model = tfl.TfLiteModelCreateFromFile(model_file("Custom").name)
        self.TfLiteInterpreter = tfl.TfLiteInterpreterCreate(model, options)
        if not results:
            tfl.TfLiteInterpreterAllocateTensors(self.TfLiteInterpreter)
        return results[0]

    @property
    def TfLiteOpaqueContext(self):
        return self.context

    @property
    def TfLiteContext(self):
        return tfl.TfLiteContext.cast(self.context)

    @property
    def TfLiteOpaqueNode(self):
        return self.node

    @property
    def TfLiteOpaqueTensor(self):
        if "String" in self.name:
            tensor = tfl.TfLiteOpaqueContextGetOpaqueTensor(self.context, 4)
            assert tfl.TfLiteOpaqueTensorWriteString(tensor, "four", 4) == OK
            return tensor
        tensor = tfl.TfLiteOpaqueNodeGetOutput(self.context, self.node, 0)
        if re.search("Buffer$|Data$", self.name):
            tfl.TfLiteOpaqueTensorSetAllocationTypeToDynamic(tensor)
            assert tfl.TfLiteOpaqueContextResizeTensor(self.context, tensor, ints(4)) == OK
        return tensor

    @cached_property
    def TfLiteOpaqueTensorBuilder(self):
        builder = tfl.TfLiteOpaqueTensorBuilderCreate()
        tfl.TfLiteOpaqueTensorBuilderSetType(builder, tfl.kTfLiteFloat32)
        tfl.TfLiteOpaqueTensorBuilderSetAllocationType(builder, tfl.kTfLiteArenaRw)
        return builder

    @cached_property
    def TfLiteModel(self):
        return tfl.TfLiteModelCreateFromFile(model_file().name)

    @cached_property
    def TfLiteInterpreterOptions(self):
        options = tfl.TfLiteInterpreterOptionsCreate()
        tfl.TfLiteInterpreterOptionsEnableCancellation(options, True)
        if "SelectedOps" in self.name:
            add = tfl.TfLiteInterpreterOptionsAddBuiltinOp
            add(options, tfl.kTfLiteBuiltinAdd, self.TfLiteRegistration, 1, 1)
        return options

    @cached_property
    def TfLiteInterpreter(self):
        interpreter = tfl.TfLiteInterpreterCreate(self.TfLiteModel, self.TfLiteInterpreterOptions)
        assert tfl.TfLiteInterpreterAllocateTensors(interpreter) == OK
        return interpreter

    @cached_property
    def TfLiteSignatureRunner(self):
        return tfl.TfLiteInterpreterGetSignatureRunner(self.TfLiteInterpreter, "main")

    @cached_property
    def TfLiteTensor(self):
        return tfl.TfLiteInterpreterGetInputTensor(self.TfLiteInterpreter, 0)

    @cached_property
    def TfLiteOperator(self):
        operator = tfl.TfLiteOperatorCreate(tfl.kTfLiteBuiltinCustom, "Another", 1, None)
        tfl.TfLiteOperatorSetInvoke(operator, lambda *_: OK)
        return operator

    @cached_property
    def TfLiteRegistration(self):
        return tfl.TfLiteRegistration(invoke=lambda *_: OK)

    @cached_property
    def TfLiteOpaqueDelegateBuilder(self):
        return tfl.TfLiteOpaqueDelegateBuilder(Prepare=lambda *_: OK, data=tfl.BytePointer(1))

    @cached_property
    def TfLiteOpaqueDelegateStruct(self):
        return tfl.TfLiteOpaqueDelegateCreate(self.TfLiteOpaqueDelegateBuilder)

    @cached_property
    def TfLiteDelegate(self):
        return tfl.TfLiteXNNPackDelegateCreate(self.TfLiteXNNPackDelegateOptions)

    @cached_property
    def TfLiteXNNPackDelegateOptions(self):
        return tfl.TfLiteXNNPackDelegateOptionsDefault()

    @cached_property
    def TfLiteXNNPackDelegateWeightsCache(self):
        return tfl.TfLiteXNNPackDelegateWeightsCacheCreate()

    @cached_property
    def TfLiteCustomAllocation(self):
        return tfl.TfLiteCustomAllocation(data=aligned(16), bytes=16)

    @cached_property
    def TfLiteTelemetryProfilerStruct(self):
        cls = tfl.TfLiteTelemetryProfilerStruct
        names = [name for name in dir(cls) if re.fullmatch("Report[A-Za-z]+", name)]
        return cls(**dict.fromkeys(names, lambda *_: 0))

    @property
    def TfLiteIntArray(self):
        return ints(4)

    @property
    def TfLiteFloatArray(self):
        return tfl.TfLiteFloatArrayCreate(1)

    @cached_property
    def TfLiteQuantization(self):
        return tfl.TfLiteQuantization()

    @cached_property
    def TfLiteSparsity(self):
        return tfl.TfLiteSparsity.cast(tfl.Pointer.calloc(1, tfl.TfLiteSparsity.sizeof()))
