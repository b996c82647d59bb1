"""How a loop becomes machine code. A kernel's annotations say which types it is compiled for."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
IntRows: TypeAlias = Annotated[Ints, types.int32[:, ::1]]
FloatRows: TypeAlias = Annotated[Floats, types.float32[:, ::1]]
Parts: TypeAlias = tuple[Ints, Ints, Floats]  # of a CSR matrix: where each row starts, the columns, and the values

_Function = TypeVar("_Function", bound=Callable[..., object])
_TYPES = {int: types.intp, float: types.float64, bool: types.boolean}
_TYPES |= {Ints: types.int32[::1], Floats: types.float32[::1], Flags: types.boolean[::1]}
# Kernels allocate nothing, so they need no counts of references, which take long to compile and to keep.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "nnan", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_SOURCES = zlib.crc32(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))
_kernels: list[Any] = []


def compiled(function: _Function) -> _Function:
    """Machine code that releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_SOURCES:x}"  # names the cache, which would miss a change to another file's helper
    _kernels.append(kernel := numba.njit(nogil=True, **_OPTIONS)(function))
    with suppress(RuntimeError):  # with no folder to write in, as in a read-only container, each run compiles
        kernel.enable_caching()
    return cast(_Function, kernel)


def helper(function: _Function) -> _Function:
    """Machine code that only other kernels may call."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def _parameters(annotated: object) -> list[Any]:
    hints = get_type_hints(annotated, include_extras=True)
    return [_numba_type(hint) for name, hint in hints.items() if name != "return"]


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]
    if get_origin(hint) is tuple:
        return types.Tuple([*map(_numba_type, get_args(hint))])
    return _TYPES[hint] if hint in _TYPES else types.BaseTuple.from_types(_parameters(hint), hint)


def compile_imported() -> None:
    """Puts every kernel that has been imported in the cache."""
    for kernel in _kernels:
        kernel.compile(tuple(_parameters(kernel.py_func)))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, at: Any) -> Any:
    """Has the processor load array[at] into its cache, without waiting for it. Any place is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        arguments = [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]  # read, keep, data
        shape = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [value.type for value in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), arguments)

    return types.void(array, types.intp), emit
