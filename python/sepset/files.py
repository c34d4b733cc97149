"""Writing a file so that it appears whole or not at all."""

import contextlib
import errno
import io
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

Path: TypeAlias = str | os.PathLike[str]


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

    draft = f"{target.removesuffix(os.path.basename(target))}.sepset-{os.urandom(8).hex()}.tmp"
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
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and (error.filename == draft or _is_out_of_room(error)):
            raise OSError(error.errno, error.strerror, name) from None
        raise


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
