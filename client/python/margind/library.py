"""The C library, and the passage of text, replies and errors to and from it.

cffi releases the GIL for the length of every call.
"""
import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import cffi
import msgpack

FilePath: TypeAlias = str | os.PathLike[str]


class InputError(ValueError):
    """A source, machine or option that cannot be used. The message names the cause."""


# The wheel carries the library and its header beside this file.
_FOLDER = Path(__file__).parent
ffi: Any = cffi.FFI()
ffi.cdef(re.sub(r"(?m)^#.*", "", (_FOLDER / "binding.h").read_text(encoding="ascii")))
lib: Any = ffi.dlopen(str(_FOLDER / "libmargin-python.so"))


def text(characters: Any) -> str:
    return os.fsdecode(ffi.string(characters))


def c_text(words: FilePath | None) -> Any:
    """A C string, which lasts as long as the object returned."""
    if words is None:
        return ffi.NULL
    encoded = os.fsencode(words)
    if b"\0" in encoded:
        raise InputError(f"{words!r} has a null character")
    return ffi.new("char[]", encoded)


def new_why() -> Any:
    """Room for the cause of a failure."""
    return ffi.new("char[]", lib.BINDING_WHY_SIZE)


def owned(pointer: Any, destroy: Callable[[Any], None], why: Any = None) -> Any:
    """Ties a C object's life to the pointer returned. Raises if it could not be made."""
    if pointer == ffi.NULL:
        raise InputError(text(why)) if why and text(why) else MemoryError()
    maker = os.getpid()

    def destroy_here(made: Any) -> None:
        # A forked child has none of the object's threads, and would wait for them for ever.
        if os.getpid() == maker:
            destroy(made)

    return ffi.gc(pointer, destroy_here)


def unpack(reply: Any, make_map: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """The value in a struct binding_reply, which is released."""
    if reply.bytes == ffi.NULL:
        raise MemoryError
    try:
        return msgpack.unpackb(ffi.buffer(reply.bytes, reply.size), object_hook=make_map)
    finally:
        lib.binding_release(reply.bytes)


@contextlib.contextmanager
def callback(signature: str, function: Callable[..., Any]) -> Iterator[Any]:
    """A C pointer to the function. If that raises, C sees zero, and the block's end raises."""
    failures: list[BaseException] = []
    yield ffi.callback(signature, function, onerror=lambda _, error, __: failures.append(error))
    if failures:
        raise failures[0]


# The release, the wire's version, the keys of a verdict and the solver's options.
DESCRIPTION: dict[str, Any] = unpack(lib.binding_describe())
