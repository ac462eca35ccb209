"""Just enough of the C API, through ctypes, for the tests of unknown shapes and for benchmarks."""

import ctypes
import json
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

ELEMENTS: dict[Any, int] = {np.dtype(np.int32): 6, np.dtype(np.float32): 16}
DTYPES = {element: dtype for dtype, element in ELEMENTS.items()}


class Type(ctypes.Structure):
    _fields_ = (("element", c_int), ("rank", c_int), ("dims", POINTER(c_int64)))


def type_of(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Type:
    return Type(ELEMENTS[np.dtype(dtype)], len(shape), (c_int64 * len(shape))(*shape))


class Program:
    """A program in a context of its own, which keeps no kernels on disk."""

    def __init__(self, library: str, source: str, **options: str) -> None:
        self.library = ctypes.CDLL(library)
        self.library.yoke_options_new.restype = c_void_p
        self.library.yoke_error_message.restype = c_char_p
        self.library.yoke_tensor_type.restype = Type
        self.context, self.program = c_void_p(), c_void_p()
        handle = c_void_p(self.library.yoke_options_new())
        for name, value in {"cache": "off", **options}.items():
            self.call("options_set", handle, name.replace("_", "-").encode(), value.encode())
        self.call("context_new", handle, byref(self.context))
        self.call("options_free", handle)
        text = source.encode()
        size = c_size_t(len(text))
        self.call("program_read", self.context, b"program", text, size, None, byref(self.program))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.call("program_free", self.program)
        self.call("context_free", self.context)

    def call(self, name: str, *arguments: Any) -> None:
        """Calls a function that gives an error, or nothing."""
        function = getattr(self.library, f"yoke_{name}")
        function.restype = None if name.endswith("_free") else c_void_p
        if error := function(*arguments):
            message = self.library.yoke_error_message(c_void_p(error)).decode()
            self.call("error_free", c_void_p(error))
            raise RuntimeError(message)

    def array_of(self, tensor: c_void_p) -> NDArray[Any]:
        data, kind = c_void_p(), self.library.yoke_tensor_type(tensor)
        self.call("tensor_data", tensor, byref(data))
        array: NDArray[Any] = np.empty(kind.dims[: kind.rank], DTYPES[kind.element])
        ctypes.memmove(array.ctypes.data, data, array.nbytes)
        return array

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        inputs = [c_void_p() for _ in arrays]
        results = (c_void_p * self.library.yoke_program_result_count(self.program))()
        try:
            for array, tensor in zip(arrays, inputs):
                kind, memory = type_of(array.shape, array.dtype), c_void_p(array.ctypes.data)
                self.call("tensor_wrap", self.context, kind, memory, byref(tensor))
            handles = (c_void_p * len(inputs))(*inputs)
            self.call("program_run", self.program, handles, len(inputs), results, len(results))
            return [self.array_of(c_void_p(result)) for result in results]
        finally:
            for tensor in [*inputs, *map(c_void_p, results)]:
                self.call("tensor_free", tensor)

    def compile(self, *shapes: tuple[int, ...]) -> None:
        """For f32 inputs."""
        types = [type_of(shape) for shape in shapes]
        self.call("program_compile", self.program, (Type * len(types))(*types), len(types))

    def plan(self, *shapes: tuple[int, ...]) -> bytes:
        """As JSON, for f32 inputs."""
        types, text = (Type * len(shapes))(*map(type_of, shapes)), c_char_p()
        self.call("program_plan", self.program, types, len(types), 1, byref(text))
        plan = text.value or b""
        self.call("text_free", text)
        return plan

    def kernels_compiled(self) -> int:
        text = c_char_p()
        self.call("program_stats", self.program, byref(text))
        stats = json.loads(text.value or b"")
        self.call("text_free", text)
        return int(stats["kernels_compiled"])
