"""Machine code on disk, which is used only by the source that made it.

numba's own cache watches a kernel's file alone, but a kernel also holds constants and functions from other files.
"""

import hashlib
import importlib.util
import io
import os
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import config, serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.runtime import rtsys

PACKAGES = ("voxfit", "voxfit_models", "voxfit_streams", "voxfit_tools")
_NO_FILE = (OSError, RuntimeError)
"""numba raises the second where it finds no folder that it may write to."""


def source_fingerprint() -> bytes:
    """A hash of all of voxfit's source, and of the compiler's version."""
    digest = hashlib.sha256(numba.__version__.encode())
    for spec in filter(None, map(importlib.util.find_spec, PACKAGES)):
        for folder, _, names in sorted(os.walk(Path(spec.origin or "").parent)):
            for name in sorted(names):
                if name.endswith(".py") and not name.startswith("."):
                    with io.FileIO(f"{folder}/{name}") as file:  # pathlib would double the time that this takes
                        digest.update(file.readall())
    return digest.digest()


FINGERPRINT = source_fingerprint()


class _SealedFiles:
    """A file for each signature of a kernel, led by a hash of its content and of the source.

    A file that is damaged, or that another version of voxfit wrote, fails that hash and is compiled again.
    """

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        seal, content = stored[: hashlib.sha256().digest_size], stored[hashlib.sha256().digest_size :]
        if seal != self._seal(content):
            return None
        stored_key, code = pickle.loads(content)
        return code if stored_key == key else None

    def save(self, key: Any, code: Any) -> None:
        content, path = serialize.dumps((key, code)), self._path(key)
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(self._seal(content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(FINGERPRINT + content).digest()

    def _path(self, key: Any) -> Path:
        signature, processor, *_ = key
        variant = repr((signature, processor, bool(config.BOUNDSCHECK)))  # type: ignore[attr-defined]
        return Path(f"{self._stem}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc")


class _LinkedOnDemand(CompileResultCacheImpl):
    """numba parses each kernel's bitcode, which is half the time of a load. Only compiling a caller needs it."""

    def reduce(self, compiled: Any) -> Any:
        (name, kind, (machine_code, bitcode)), description, *rest = super().reduce(compiled)
        entries = (description.llvm_func_name, description.llvm_cpython_wrapper_name)
        names_only = llvm.parse_assembly("\n".join(f'@"{entry}" = global i8 0' for entry in entries)).as_bitcode()
        return bitcode, (name, kind, (machine_code, names_only)), description, *rest

    def rebuild(self, target_context: Any, stored: Any) -> Any:
        compiled = super().rebuild(target_context, stored[1:])
        compiled.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, stored[0]))
        return compiled


class _Cache(FunctionCache):
    _impl_class = _LinkedOnDemand


class KernelCache(NullCache):
    """numba's cache over sealed files. A file that cannot be read or written costs time, and never stops a job."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _cache(self) -> Any:
        """Made on first use, since a run calls few of the kernels that it imports."""
        made: Any = _Cache(self._function)
        made._cache_file = _SealedFiles(Path(made.cache_path) / made._impl.filename_base)
        return made

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, which is most of a short run.
        rtsys.initialize(target_context)
        with suppress(*_NO_FILE):
            return self._cache._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_NO_FILE):
            self._cache.save_overload(sig, data)
