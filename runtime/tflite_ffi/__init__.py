"""The runtime of generated packages: JavaCPP's object model on top of ctypes."""

from .arrays import ArrayPointer, BoolPointer, BytePointer, CharPointer, CLongPointer, DoublePointer, FloatPointer, IntPointer, LongPointer, SBytePointer, ShortPointer, SizeTPointer, UBytePointer, UIntPointer, ULongPointer, UShortPointer
from .callbacks import FunctionPointer
from .derived import Array, ConstPtr, PointerPointer, Ptr, String
from .errors import ClosedError, LayoutError, LibraryNotFoundError, LibraryVersionWarning, MissingSymbolError, SkippedError
from .fields import Field
from .kind import storage_of
from .layout import Layout
from .library import Library, Loaded
from .package import Package
from .pointer import Pointer, VoidPointer, cast, new_array, void
from .records import Opaque, Record, Struct, Union
from .scalars import IntEnum, stored_as, c_bool, c_byte, c_char, c_double, c_enum, c_float, c_int, c_int8, c_int16, c_int32, c_int64, c_long, c_longdouble, c_longlong, c_short, c_size_t, c_ssize_t, c_ubyte, c_uint, c_uint8, c_uint16, c_uint32, c_uint64, c_ulong, c_ulonglong, c_ushort, c_wchar
from .scope import PointerScope
from .target import TARGET
from .varargs import VaList, va_list

__all__ = ['Array', 'ArrayPointer', 'BoolPointer', 'BytePointer', 'CLongPointer', 'CharPointer', 'ClosedError', 'ConstPtr', 'DoublePointer', 'Field', 'FloatPointer', 'FunctionPointer', 'IntEnum', 'IntPointer', 'Layout', 'LayoutError', 'Library', 'LibraryNotFoundError', 'LibraryVersionWarning', 'Loaded', 'LongPointer', 'MissingSymbolError', 'Opaque', 'Package', 'Pointer', 'PointerPointer', 'PointerScope', 'Ptr', 'Record', 'SBytePointer', 'ShortPointer', 'SizeTPointer', 'SkippedError', 'String', 'Struct', 'TARGET', 'UBytePointer', 'UIntPointer', 'ULongPointer', 'UShortPointer', 'Union', 'VaList', 'VoidPointer', 'c_bool', 'c_byte', 'c_char', 'c_double', 'c_enum', 'c_float', 'c_int', 'c_int16', 'c_int32', 'c_int64', 'c_int8', 'c_long', 'c_longdouble', 'c_longlong', 'c_short', 'c_size_t', 'c_ssize_t', 'c_ubyte', 'c_uint', 'c_uint16', 'c_uint32', 'c_uint64', 'c_uint8', 'c_ulong', 'c_ulonglong', 'c_ushort', 'c_wchar', 'cast', 'new_array', 'storage_of', 'stored_as', 'va_list', 'void']
