"""The errors that users are meant to see."""

import errno
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

# torch's allocators, C++, pandas's parser, HDF5, the loader of libraries and Python's threads
# have no error of their own for it, or none that can be imported here.
_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|can(no|')t allocate memory|bad.alloc|alloc(ation)?.failed"
    r"|failed to map segment|can't start new thread|paging file is too small",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"allocate ([\d.]+ (?:bytes|[KMGTPE]i?B))")


class InputError(Exception):
    """The user's files or choices cannot be used. The message says what, where and what to do."""


class MemoryShortageError(InputError, MemoryError):
    """Memory ran out, in whichever library."""


def explained(error: BaseException, way_on: str = "") -> BaseException:
    """The error itself, unless a lack of memory is behind it. `way_on` says how to resume."""
    if not (cause := _lack_of_memory(error)):
        return error
    text = str(cause)
    if not isinstance(cause, MemoryShortageError):
        traceback.clear_frames(cause.__traceback__)  # they hold the arrays that filled it
        amount = f" (no room for another {found[1]})" if (found := _AMOUNT.search(text)) else ""
        text = (
            f"Memory ran out{amount}. Close other programs, or use fewer workers or variables, "
            "or a computer with more memory."
        )
    return MemoryShortageError(f"{text} {way_on}".rstrip())


def is_out_of_memory(error: BaseException) -> bool:
    return _lack_of_memory(error) is not None


@contextmanager
def explaining_memory() -> Iterator[None]:
    """Turns each library's way to run out of memory into a MemoryShortageError."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise explained(error) from None
        raise


def _lack_of_memory(error: BaseException | None) -> BaseException | None:
    """Also behind a reader's refusal, which takes any failure for damage to the file."""
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return error
        if isinstance(error, InputError):
            if error.__cause__:  # it knows of its cause, and has its own remedy
                return None
        elif type(error).__name__ == "OutOfMemoryError" or _NO_MEMORY.search(str(error)):
            return error
        error = error.__cause__ or error.__context__
    return None
