"""The one way that hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import codegen, event

from voxfit_models.native.cache import KernelCache

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
"""The cores that this process may use."""
_FORCED_FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES: str = codegen.get_host_cpu_features() if _FORCED_FEATURES is None else _FORCED_FEATURES
"""Of the processor that kernels are compiled for."""


def _compiler[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    def compile_on_first_call(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        dispatcher._cache = KernelCache(function)
        return cast(Function, dispatcher)

    return compile_on_first_call


kernel = _compiler()
"""Compile on first call, cache on disk, and run without the GIL."""

float_kernel = _compiler(fastmath={"reassoc", "contract", "arcp", "nsz"})
"""A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""

inlined = _compiler(forceinline=True, _nrt=False)
"""A step of a kernel's inner loop. It cannot allocate, which spares it the reference counting of its arrays."""


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("voxfit_"):
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine. Each kind of job does this once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
