"""Writing a file so that it appears whole or not at all, and leaving no temporary file behind."""

import contextlib
import errno
import io
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

Path: TypeAlias = str | os.PathLike[str]

_temporary: set[str] = set()


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` when the block ends well, and is removed otherwise.

    A link stays a link and a replaced file keeps its permissions. A pipe or device is written directly.
    """
    name = os.fsdecode(path)
    old_mode = _mode(name, follow_links=False)
    target = name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
    if old_mode is not None and stat.S_ISLNK(old_mode):
        old_mode, target = _mode(name, follow_links=True), os.path.realpath(name)
    if old_mode is not None and not stat.S_ISREG(old_mode):
        with open(name, "wb") as stream:
            yield stream
        return
    if old_mode is not None and not os.access(name, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)

    draft = _new_name(os.path.dirname(target))
    try:
        with open(draft, "xb", io.DEFAULT_BUFFER_SIZE) as file:
            if old_mode is not None:
                os.chmod(draft, stat.S_IMODE(old_mode))
            yield file
            if old_mode is not None:
                # Otherwise a power cut could keep the rename and lose both contents.
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
        _temporary.discard(draft)
    except BaseException as error:
        _remove(draft)
        if isinstance(error, OSError) and (error.filename == draft or _is_out_of_room(error)):
            raise OSError(error.errno, error.strerror, name) from None
        raise


@contextlib.contextmanager
def scratch_file() -> Iterator[str]:
    """The path of an empty file that only its owner can read, and that is removed when the block ends."""
    import tempfile

    path = _new_name(tempfile.gettempdir())
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        yield path
    finally:
        _remove(path)


def remove_temporary_files() -> None:
    """For a process that is about to end without leaving its blocks."""
    for path in list(_temporary):
        _remove(path)


def _new_name(folder: str) -> str:
    """It is noted before the file is made, so that no moment is left in which a signal could miss it."""
    path = os.path.join(folder, f".sepset-{os.urandom(8).hex()}.tmp")
    _temporary.add(path)
    return path


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)
    _temporary.discard(path)


def _mode(name: str, *, follow_links: bool) -> int | None:
    try:
        return os.stat(name, follow_symlinks=follow_links).st_mode
    except FileNotFoundError:
        return None


def _is_out_of_room(error: OSError) -> bool:
    return error.filename is None and error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def same_file(first: Path, second: Path) -> bool:
    """Whether both exist and are one regular file, by any link or spelling."""
    return os.path.isfile(first) and os.path.isfile(second) and os.path.samefile(first, second)
