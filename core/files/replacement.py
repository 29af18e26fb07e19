"""Replaces several files and directories atomically: either all of them change, or none does."""

import errno
import os
import stat
import sys
from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from splitwright.core.files.locking import hold_lock_file
from splitwright.core.logs import LazyLogger

logger = LazyLogger(__name__)

_LOCK_FILE_NAME = ".splitwright-lock"
_SYSTEM_FILE_NAMES = ("desktop.ini", "Thumbs.db", "lost+found")
_SYNC_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP)


class _Rename(NamedTuple):
    source: Path
    destination: Path
    target: Path
    """The path to name in an error message."""


class AtomicReplacement(AbstractContextManager["AtomicReplacement"]):
    """Stages new files under hidden temporary names, and renames them over their targets on `commit`.

    Whatever is not committed is deleted on exit. The first staged path is the primary one: it is renamed last, and
    no other file is readable by more users than it is. If the main output is a stream that is redirected to a file,
    pass that file as `primary_file`.
    """

    def __init__(self, primary_file: Path | None = None) -> None:
        self._primary_file = primary_file
        self._staged: dict[Path, Path | None] = {}
        """The staged path of each target, or None if the target is to be deleted."""
        self._descriptors: dict[Path, int] = {}
        """By target, a descriptor for syncing each file after the caller has closed it."""
        self._cleanup = ExitStack()

    def __exit__(self, *_: object) -> None:
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])
        self._cleanup.close()

    def open_file(self, target: Path, *, owner_only: bool = False) -> IO[bytes]:
        """Open a staged file for `target`, following links. Windows needs it closed before `commit`."""
        target = target.resolve()
        staged = _make_temporary_path(target)
        primary_file = self._primary_file or next(iter(self._staged.values()), None)
        references = [*filter(None, [target if target.is_file() else None, primary_file])]
        self._cleanup.callback(_delete_file, staged)
        staged.touch(0o600 if references or owner_only else 0o666, exist_ok=False)
        file = self._cleanup.enter_context(staged.open("r+b", buffering=1 << 16))
        self._descriptors[target] = os.dup(file.fileno())
        if references and not owner_only:
            _copy_permissions(staged, references)
        self._staged[target] = staged
        return file

    def create_directory(self, target: Path) -> Path:
        """Create a staged directory for `target`, which must be empty or absent at `commit`."""
        target = target.resolve()
        # An existing directory may be a mount point or a working directory, so files are moved into it.
        staged = _make_temporary_path(target / "splitwright" if target.exists() else target)
        for parent in reversed(staged.parents):
            if not parent.exists():
                self._cleanup.callback(_delete_if_empty, parent)
        self._cleanup.callback(_delete_directory, staged)
        staged.mkdir(parents=True)
        self._staged[target] = staged
        return staged

    def discard(self, target: Path) -> None:
        """Leave `target` as it is."""
        self._staged.pop(target.resolve(), None)

    def delete(self, target: Path) -> None:
        """Delete `target` on `commit` instead of replacing it. For a link, only the link is deleted."""
        self.discard(target)
        if target.is_file():
            self._staged[target.absolute()] = None

    def sync(self) -> None:
        """Flush each file that will replace another to disk, so that a power failure cannot lose both versions."""
        while self._descriptors:
            target, descriptor = self._descriptors.popitem()
            try:
                if self._staged.get(target) and target.exists():
                    os.fsync(descriptor)
            except OSError as error:
                if error.errno not in _SYNC_UNSUPPORTED:
                    raise OSError(error.errno, error.strerror, str(target)) from None
            finally:
                os.close(descriptor)

    def commit_as_partial(self) -> list[Path]:
        """Rename each staged path to its target plus `.partial`, and return the new paths. No target changes.

        If such a name is taken, the suffix is `.2.partial`, `.3.partial` and so on.
        """
        self.sync()
        staged_paths = {target: staged for target, staged in self._staged.items() if staged}
        suffix = next(
            suffix
            for suffix in (f".{number}.partial" if number > 1 else ".partial" for number in count(1))
            if not any(os.path.lexists(f"{target}{suffix}") for target in staged_paths)
        )
        paths = []
        for target, staged in staged_paths.items():
            try:
                paths.append(staged.rename(f"{target}{suffix}"))
            except OSError:  # The target is a directory that is a mount point, or whose parent is read-only.
                paths.append(staged.rename(staged.with_name(target.name + suffix)))
        return paths

    def commit(self) -> None:
        """Replace all targets. On an OSError, whose `filename` is the target that failed, no target has changed."""
        self.sync()
        renames: list[_Rename] = []
        backups: list[Path] = []
        with ExitStack() as locks:
            for index, (target, staged) in reversed([*enumerate(self._staged.items())]):
                if staged and staged.is_dir():
                    renames += locks.enter_context(_lock_and_plan_renames(target, staged, self._staged))
                    continue
                # The last rename is never undone, so its target needs no backup.
                if target.is_file() and (index or not staged):
                    backups.append(_make_temporary_path(target))
                    renames.append(_Rename(target, backups[-1], target))
                if staged:
                    renames.append(_Rename(staged, target, target))
            _rename_all(renames)
        # A directory's files are not listed, because a route takes their names from payload values.
        for target, staged in self._staged.items():
            logger.info("Wrote %s" if staged else "Deleted %s", target)
        for file in backups:
            _delete_file(file)


def has_visible_entries(directory: Path) -> bool:
    """Hidden and system entries do not count, such as `.DS_Store` and what a killed run left behind."""
    return directory.is_dir() and any(
        not entry.name.startswith(".") and entry.name not in _SYSTEM_FILE_NAMES for entry in directory.iterdir()
    )


@contextmanager
def _lock_and_plan_renames(directory: Path, staged: Path, other_targets: Container[Path]) -> Iterator[list[_Rename]]:
    """Yield the renames that move `staged` to `directory`, while a lock keeps other runs from writing there."""
    not_empty_error = OSError(
        errno.ENOTEMPTY,
        "another program has added files during the run. Choose a new or empty directory",
        str(directory),
    )
    if not directory.exists():
        yield [_Rename(staged, directory, directory)]  # It fails if another run gets there first.
        return
    with hold_lock_file(directory / _LOCK_FILE_NAME):
        if has_visible_entries(directory):
            raise not_empty_error
        renames = [_Rename(file, directory / file.name, directory) for file in staged.iterdir()]
        if conflict := next((rename.destination for rename in renames if rename.destination in other_targets), None):
            raise OSError(errno.EEXIST, "an output has the same name. Choose another path", str(conflict))
        yield renames


def _rename_all(renames: list[_Rename]) -> None:
    """Perform the renames in order. If one fails or is interrupted, undo those before it."""
    started: list[_Rename] = []
    try:
        for rename in renames:
            started.append(rename)
            try:
                rename.source.replace(rename.destination)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(started.pop().target)) from None
    except BaseException:
        # Ctrl-C may arrive just before or just after a rename, so check on disk which ones happened.
        if started != renames or os.path.lexists(renames[-1].source):
            for source, destination, _ in reversed(started):
                if not os.path.lexists(source):
                    with suppress(OSError):
                        destination.replace(source)
        raise


def _copy_permissions(staged: Path, references: list[Path]) -> None:
    """Give `staged` the group and mode of the first reference, less any access that some reference denies.

    References with modes 644 and 640 give 640. So does a file of 644 in a directory of 750 that `staged` is not in.
    """
    if sys.platform == "win32":  # A file inherits its directory's permissions.
        return
    first_status = references[0].stat()
    with suppress(OSError):
        os.chown(staged, -1, first_status.st_gid)
    group_id = staged.stat().st_gid
    mode = first_status.st_mode & (0o666 if stat.S_ISDIR(first_status.st_mode) else 0o777)
    for reference in references:
        mode &= _get_access_mask(reference, stat.S_IROTH, group_id)
        for directory in set(reference.parents) - set(staged.parents):
            mode &= _get_access_mask(directory, stat.S_IXOTH, group_id)
    with suppress(OSError):  # Some file systems have no permissions.
        staged.chmod(mode)


def _get_access_mask(path: Path, permission: int, group_id: int) -> int:
    """Return a mode mask with the owner's bits, and the group's and others' if `path` grants them `permission`.

    `permission` is S_IROTH or S_IXOTH. If `path` has another group, members of `group_id` count as others.
    """
    status = path.stat()
    other_access = status.st_mode & permission
    group_access = status.st_mode >> 3 & permission if status.st_gid == group_id else other_access
    return stat.S_IRWXU | (stat.S_IRWXG if group_access else 0) | (stat.S_IRWXO if other_access else 0)


def _make_temporary_path(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")


def _delete_file(file: Path) -> None:
    with suppress(OSError):
        if sys.platform == "win32" and not file.is_symlink():
            file.chmod(stat.S_IWRITE)  # Windows cannot delete a read-only file.
        file.unlink()


def _delete_directory(directory: Path) -> None:
    if os.path.lexists(directory):
        import shutil

        shutil.rmtree(directory, ignore_errors=True)


def _delete_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
