"""Custom operators as NumPy functions: the decorator, and what one node makes of it."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from .arrays import Array, Shape
from .conversion import convert_exactly

_Function = Callable[..., Any]
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def flexbuffer_options(encoded: bytes) -> Mapping[str, Any]:
    """Decode options as TensorFlow's converter writes them."""
    from flatbuffers import flexbuffers  # optional: only operators with options need it

    try:
        return dict(flexbuffers.Loads(encoded)) if encoded else {}
    except Exception as error:
        raise ValueError("the options are not a FlexBuffers map; give options=DECODER") from error


@dataclass(frozen=True)
class CustomOp:
    """An operator in Python, for `custom_ops`. `custom_op` makes one of a function or a class.

    Making one raises `TypeError` if `function`, `shapes` or `options` cannot be called.
    """

    name: str
    """The operator's name in the model."""
    function: _Function
    """What computes the outputs, or a class whose instances do."""
    shapes: _Function | None = None
    """From the inputs' shapes to the output's shape or a list of shapes; or None."""
    options: Callable[[bytes], Mapping[str, Any]] = flexbuffer_options
    """Decodes a node's options, from bytes to a dictionary. The default reads FlexBuffers."""

    def __post_init__(self) -> None:
        for field in ("function", "options", *(() if self.shapes is None else ("shapes",))):
            if not callable(value := getattr(self, field)):
                raise TypeError(f"the operator {self.name} needs a callable {field}, not {value!r}")
        # As `functools.wraps` does, which cannot set the attributes of a frozen instance.
        names = ("__module__", "__name__", "__qualname__", "__doc__")
        kept = {
            name: getattr(self.function, name) for name in names if hasattr(self.function, name)
        }
        vars(self).update(kept, __wrapped__=self.function)

    def __call__(self, /, *arguments: Any, **options: Any) -> object:
        """Call `function`, so that a decorated one can still be used and tested by itself.

        Args:
            *arguments: Its inputs.
            **options: Its options.

        Returns:
            What it returns.
        """
        return self.function(*arguments, **options)


if TYPE_CHECKING:

    class _TypedOp(CustomOp, Generic[_Parameters, _Result]):
        """A CustomOp with its function's signature."""

        def __call__(
            self, /, *arguments: _Parameters.args, **options: _Parameters.kwargs
        ) -> _Result: ...


def custom_op(
    name: str,
    *,
    shapes: _Function | None = None,
    options: Callable[[bytes], Mapping[str, Any]] = flexbuffer_options,
) -> Callable[[Callable[_Parameters, _Result]], _TypedOp[_Parameters, _Result]]:
    """Decorate a function from input arrays to an output array, or to a tuple of them.

    The inputs are copies, and one that the node leaves out is None. Keyword-only parameters get
    the node's options. A class keeps state: each node gets an instance, built from the options,
    and calls it.

    A run raises `ValueError` if the function returns the wrong number of values, and `TypeError`
    if one is of a kind that its tensor cannot hold, such as floats for integers.

    Args:
        name: The operator's name in the model.
        shapes: From the inputs' shapes to the output's shape, or to a list of shapes. With None,
            outputs take the shapes of what is returned in `tflite_numpy`, and the model's in
            `litert_numpy`.
        options: Turns a node's options from bytes into a dictionary; by default as FlexBuffers.

    Returns:
        A decorator that makes a `CustomOp`, for the `custom_ops` of a model or an interpreter.

    Raises:
        TypeError: `name` is no `str`, as when `@custom_op` has no parentheses.

    Example:
        >>> import tiny_models  # with PYTHONPATH=examples
        >>> from litert_numpy import Interpreter, custom_op  # or tflite_numpy
        >>> @custom_op("Scale", shapes=lambda x: x)
        ... def scale(x, *, factor=2.0):
        ...     return x * factor
        >>> content = tiny_models.one_operator("Scale")
        >>> Interpreter(model_content=content, custom_ops=[scale])([1, 2, 3, 4])
        array([2., 4., 6., 8.], dtype=float32)
    """
    if not isinstance(name, str):
        raise TypeError(f'name the operator, as in @custom_op("Scale"); {name!r} is no name')
    return lambda function: cast(Any, CustomOp(name, function, shapes, options))


CustomOps = Iterable[CustomOp] | Mapping[str, _Function]
"""Python operators: some of `@custom_op`, or a dictionary from operators' names to functions."""


def by_name(operators: CustomOps) -> dict[str, CustomOp]:
    """Read a `custom_ops` argument. Of two operators with one name, the later counts."""
    if isinstance(operators, Mapping):
        return {
            name: dataclasses.replace(each, name=name)
            if isinstance(each, CustomOp)
            else CustomOp(name, each)
            for name, each in operators.items()
        }
    found = {}
    for each in operators:
        if not isinstance(each, CustomOp):
            raise TypeError(f"{each!r} has no operator name; decorate it with @custom_op(NAME)")
        found[each.name] = each
    return found


class NodeFunction:
    """An operator with one node's options and state."""

    def __init__(self, operator: CustomOp, encoded_options: bytes) -> None:
        decode = functools.cache(lambda: operator.options(encoded_options))
        function = operator.function
        if _is_class(function):
            function = _with_options(function, decode)()
        self._function = _with_options(function, decode)
        self._shapes = None if operator.shapes is None else _with_options(operator.shapes, decode)
        self.has_shapes = self._shapes is not None
        self.name = f"the operator {operator.name}"

    def output_shapes(self, inputs: Sequence[Shape | None], count: int) -> list[Any]:
        assert self._shapes is not None
        shapes = list(self._shapes(*inputs))
        if count and not any(np.ndim(each) for each in shapes):
            shapes = [shapes]
        if len(shapes) != count:
            raise ValueError(f"{self.name} gave {len(shapes)} shapes for {count} outputs")
        return shapes

    def run(self, inputs: Iterable[Array | None], count: int) -> Sequence[Any]:
        return results(self.name, self._function(*inputs), count)


def _unwrap(function: _Function) -> _Function:
    return _unwrap(function.func) if isinstance(function, functools.partial) else function


def _is_class(function: _Function) -> bool:
    return inspect.isclass(_unwrap(function))


def _with_options(function: _Function, decode: Callable[[], Mapping[str, Any]]) -> _Function:
    """Fill in the options that a callable asks for; decode none if it asks for none."""
    inner = _unwrap(function)
    # The keywords of NumPy's own functions, such as `out` and `dtype`, are not options.
    if isinstance(inner, np.ufunc) or inspect.isbuiltin(inner):
        return function
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # written in C
        return function
    names = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY or _is_class(inner)}
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    given = decode() if names or takes_all else {}
    return functools.partial(
        function, **{key: value for key, value in given.items() if takes_all or key in names}
    )


def results(name: str, returned: Any, count: int) -> Sequence[Any]:
    """Return a value for each output, from one value or a tuple."""
    several = isinstance(returned, tuple) or (isinstance(returned, list) and count != 1)
    values = returned if several else () if returned is None else (returned,)
    if len(values) != count:
        raise ValueError(f"{name} returned {len(values)} values, but its node has {count} outputs")
    return values


def convert(name: str, value: Any, dtype: np.dtype[Any], tensor: str) -> Array:
    """Give a result its tensor's type. Floats are rounded; an integer must stay what it is."""
    array = np.asarray(value)
    if dtype.kind == "S":
        return array if isinstance(value, np.ndarray) else np.asarray(value, object)
    if array.dtype.kind in "iu":
        return convert_exactly(array, dtype, f"{tensor}, which {name} writes,")
    if array.size and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} returned {array.dtype}, but {tensor} is {dtype}")
    return array.astype(dtype, copy=False)
