"""The scenes in which tensorflowlite moves memory, for the sweep over pairs."""

import re
from functools import cache, cached_property

import pairs
import tensorflowlite as tfl
import tflite_world
import tiny_models
from tflite_world import OK, ints

RESERVED = 128
"""A graph starts with room for so many tensors and nodes, and then doubles it."""


@cache
def model_of(scene):
    """Tensors 0 to 5 are x, y, z, a constant, a variable and strings."""
    model = tiny_models.ModelBuilder()
    is_dynamic = scene == "dynamic"
    x = model.tensor("x", [4], shapeSignature=[-1])
    y = model.tensor("y", [1], "INT32") if is_dynamic else model.tensor("y", [1])
    z = model.tensor("z", [4])
    weights = model.tensor("weights", [1], data=bytes(4))
    model.tensor("state", [4], isVariable=True)
    model.tensor("words", [1], "STRING", quantization={"scale": [0.5], "zeroPoint": [0]})
    between = model.tensor("between", [4])
    if is_dynamic:
        model.operator("TILE", [x, y], [between])
    elif scene in ("prepare", "invoke", "delegate"):
        model.operator("Custom", [x, y], [between], b"options")
    else:
        model.operator("ADD", [x, y], [between], "AddOptions")
    model.operator("ADD", [between, weights], [z], "AddOptions")
    for _ in range(RESERVED - 2 if scene in ("new", "delegate") else 0):
        model.operator("NEG", [x], [model.tensor("more", [4])])
        model.tensor("spare", [4])
    model.model["metadata"] = [{"name": "text", "buffer": 1}]
    model.subgraph([x, y], [z], "main")
    unused = [model.tensor("unused", [4])]
    return model.subgraph(unused, unused).build()


def with_parts(_):
    """Return a tensor of no interpreter that has each part which C frees."""
    tensor = tflite_world.loose_tensor()
    tensor.dims_signature = ints(-1)
    tensor.sparsity = with_metadata(None)
    tensor.quantization = affine(None)
    return tensor


def from_c(record, **fields):
    made = record.cast(tfl.Pointer.calloc(1, record.sizeof()))
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def with_metadata(_):
    metadata = from_c(
        tfl.TfLiteDimensionMetadata, format=tfl.kTfLiteDimSparseCSR, array_indices=ints(0)
    )
    return from_c(
        tfl.TfLiteSparsity, traversal_order=ints(0), dim_metadata=metadata, dim_metadata_size=1
    )


def affine(_):
    params = from_c(tfl.TfLiteAffineQuantization, zero_point=ints(0))
    return tfl.TfLiteQuantization(tfl.kTfLiteAffineQuantization, params)


class World(pairs.Pairs, tflite_world.World):
    TABLES = ("TfLiteContext",)
    SCENES = {
        "*Operator*, *Builder*": ["allocated"],
        "*ResizeInputTensor, *AllocateTensors, *Invoke, *ModifyGraph*, *GetSignatureRunner": [
            *("new", "allocated", "resized", "dynamic", "delegated")
        ],
        "*ExecutionPlan, *NodeAndRegistration, *ReplaceNode*, *Preview*, *Subgraph*": ["delegate"],
        "*AddTensor*, *.ResizeTensor, *ContextResizeTensor, *ToDynamic": ["prepare", "invoke"],
        "*OpaqueContext*, *OpaqueNode*, *OpaqueTensor*, TfLiteContext.*, *Threadpool": ["invoke"],
        "*": ["allocated"],
    }
    VALUES = {
        "*.input_dims": [4096],
        "*.new_size": lambda _: ints(4096),
        "*.num_bytes": 4096,
        "*.tensors_to_add": 1,
        "*Kernels.delegate": lambda world: tfl.TfLiteDelegate.cast(world.delegate),
        "*.name": "text",
        "*Free.t, *WithAllocator.t, *Reset.tensor, *TensorCopy.dst, *TensorClone.src": with_parts,
        "*.sparsity": with_metadata,
        "*QuantizationFree.quantization": affine,
    }
    VALUES |= tflite_world.World.VALUES | VALUES  # these come first, and win
    COUNTS = {"*Tensor.index": 7, "*.input_index, *NodeGetInput.index, *.node_index": 2}
    NOT_GETTERS = pairs.Pairs.NOT_GETTERS | {"*GetSignatureRunner, *GetThreadPool, *Acquire*": True}
    WRITES = {
        "*: *Tensor(), *: *Tensor(?), *: * > [[]?], *: * > data, *: * > quantization": (
            "a tensor's record shows its new state"
        ),
        "*Invoke: *Data(), *Invoke: * > i32, *FromBuffer: *Data(), *FromBuffer: * > i32": (
            "it fills the tensor"
        ),
        "*Node*: *:node": "a node's record shows its new state",
    }
    LATE = {
        "*Invoke: *": "what follows a dynamic tensor is prepared during the run",
        "*AllocateTensors: *Tensor(?), *AllocateTensors: *Tensor(), *AddTensor*, *ReplaceNode*": (
            "tensors and nodes move if they lack room"
        ),
        "*SignatureRunner*: other_runner > *": "another runner may be of another graph",
    }

    @classmethod
    def warm_up(cls):
        for scene in ("new", "allocated", "resized", "dynamic", "delegated", "prepare", "delegate"):
            model_of(scene)
        for scene in ("invoke", "delegate"):
            world = cls(tfl.TfLiteOpaqueTensorType)
            world.scene, world.given = scene, {}
            world.at_its_moment(lambda world=world: pairs.views_of(world))

    def roots(self):
        if self.made("TfLiteInterpreter"):
            get = tfl.TfLiteInterpreterGetSignatureRunner
            self.other_runner = self.TfLiteSignatureRunner and get(self.TfLiteInterpreter, "main")
        found = super().roots()
        if "context" in vars(self):
            found["plain context"] = self.TfLiteContext
            found["plain node"] = tfl.TfLiteNode.cast(self.node)
        return found

    def at_its_moment(self, call):
        if self.scene not in ("prepare", "invoke", "delegate"):
            return call()
        results = []

        def callback(context, other, *_):
            if not results:
                self.context, self.node, self.delegate = context, other, other
                if self.scene == "delegate":
                    node, operator = tfl.PointerPointer(1), tfl.PointerPointer(1)
                    tfl.TfLiteOpaqueContextGetNodeAndRegistration(context, 0, node, operator)
                    self.node = node.get(tfl.TfLiteOpaqueNode)
                self.fill()
                results.append(call())
            return OK

        operator = tfl.TfLiteOperatorCreate(tfl.kTfLiteBuiltinCustom, "Custom", 1, None)
        tfl.TfLiteOperatorSetInvoke(operator, callback if self.scene == "invoke" else lambda *_: OK)
        tfl.TfLiteInterpreterOptionsAddOperator(self.TfLiteInterpreterOptions, operator)
        if self.scene == "prepare":
            tfl.TfLiteOperatorSetPrepare(operator, callback)
        interpreter = tfl.TfLiteInterpreterCreate(self.TfLiteModel, self.TfLiteInterpreterOptions)
        if self.scene == "delegate":
            builder = tfl.TfLiteOpaqueDelegateBuilder(Prepare=callback)
            self.TfLiteOpaqueDelegateStruct = tfl.TfLiteOpaqueDelegateCreate(builder)
            apply = tfl.TfLiteInterpreterModifyGraphWithDelegate
            apply(interpreter, self.TfLiteOpaqueDelegateStruct)
        else:
            tfl.TfLiteInterpreterAllocateTensors(interpreter)
        if not results:
            tfl.TfLiteInterpreterInvoke(interpreter)
        return results[0]

    def fill(self):
        """Give the node temporaries, and use up the room for tensors."""
        context = self.TfLiteContext
        tfl.TfLiteOpaqueNodeSetTemporaries(self.node, [4], 1)
        if self.scene == "prepare":
            context.AddTensors(context, 3 * RESERVED, None)
        if self.scene == "invoke":
            words = tfl.TfLiteOpaqueContextGetOpaqueTensor(self.context, 5)
            tfl.TfLiteOpaqueTensorWriteString(words, "some words", 10)
            context.tensors[5].quantization = affine(None)

    @property
    def TfLiteOpaqueTensor(self):
        is_heap = re.search("String|Resize", self.name) and self.scene == "invoke"
        return tfl.TfLiteOpaqueContextGetOpaqueTensor(self.context, 5 if is_heap else 6)

    @property
    def TfLiteTensor(self):
        if "context" in vars(self):
            return self.TfLiteContext.tensors[6]
        return tfl.TfLiteInterpreterGetInputTensor(self.TfLiteInterpreter, 0)

    @cached_property
    def TfLiteRegistration(self):
        return tfl.TfLiteRegistration(registration_external=self.TfLiteOperator)

    @cached_property
    def TfLiteExternalContext(self):
        return tfl.TfLiteExternalContext()

    @cached_property
    def TfLiteModel(self):
        return tfl.TfLiteModelCreate(model_of(self.scene), len(model_of(self.scene)))

    @cached_property
    def TfLiteInterpreter(self):
        interpreter = tfl.TfLiteInterpreterCreate(self.TfLiteModel, self.TfLiteInterpreterOptions)
        if self.scene == "delegated":
            delegate = tfl.TfLiteXNNPackDelegateCreate(None)
            assert tfl.TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate) == OK
        if self.scene != "new":
            assert tfl.TfLiteInterpreterAllocateTensors(interpreter) == OK
        if self.scene == "resized":
            assert tfl.TfLiteInterpreterResizeInputTensor(interpreter, 0, [1024], 1) == OK
        if self.scene == "dynamic":  # its next run needs a larger arena
            tfl.TfLiteInterpreterGetInputTensor(interpreter, 1).data.i32[0] = 1
            assert tfl.TfLiteInterpreterInvoke(interpreter) == OK
            tfl.TfLiteInterpreterGetInputTensor(interpreter, 1).data.i32[0] = 1024
        return interpreter
