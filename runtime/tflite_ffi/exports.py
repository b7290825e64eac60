"""Every public name of the runtime: all that this module imports."""

# ruff: noqa: F401
# mypy: implicit-reexport

from .calling.callbacks import FunctionPointer
from .calling.contract import Count, Move, Use
from .errors import (
    ClosedError,
    IncompatibleLibraryError,
    LayoutError,
    LibraryNotFoundError,
    LibraryVersionWarning,
    MissingSymbolError,
    SkippedError,
)
from .loading.fit import Release, Releases
from .loading.library import Library, Loaded
from .loading.package import Package
from .memory.arrays import (
    ArrayPointer,
    BoolPointer,
    BytePointer,
    CharPointer,
    CLongPointer,
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    SBytePointer,
    ShortPointer,
    SizeTPointer,
    UBytePointer,
    UIntPointer,
    ULongPointer,
    UShortPointer,
)
from .memory.pointer import Pointer, VoidPointer, cast, new_array, void
from .memory.scope import PointerScope
from .memory.view import storage_of
from .target import TARGET
from .types.constants import text_constant
from .types.derived import Array, ConstPtr, PointerPointer, Ptr, String
from .types.expressions import constant, macro
from .types.fields import Field
from .types.layout import Layout
from .types.record_kind import RecordVariant
from .types.records import Opaque, Record, Struct, Union
from .types.scalars import (
    IntEnum,
    c_bool,
    c_byte,
    c_char,
    c_double,
    c_enum,
    c_float,
    c_int,
    c_int8,
    c_int16,
    c_int32,
    c_int64,
    c_long,
    c_longdouble,
    c_longlong,
    c_short,
    c_size_t,
    c_ssize_t,
    c_ubyte,
    c_uint,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_ulong,
    c_ulonglong,
    c_ushort,
    c_wchar,
    stored_as,
)
from .types.varargs import VaList, va_list
