"""Keep what JAX compiles on disk, for later processes. Only genefill's own processes do so, never a caller's."""

import os
import platform
import warnings
from hashlib import sha256
from pathlib import Path

import platformdirs

VARIABLE = "GENEFILL_COMPILED"
"""Names the cache's folder, or is "off"."""

MOST_BYTES = 32_000_000
"""That is about a thousand functions. JAX lists them all whenever it adds one, so more would slow each addition."""

PROCESSOR_FIELDS = ("model name", "flags", "CPU implementer", "CPU part", "Features")
"""The lines of /proc/cpuinfo that tell one kind of processor from another, on x86 and on ARM."""

KEY_DIGITS = 16
"""The digits of the processor's hash in a folder's name. With 64 bits, two won't agree by chance."""


def keep_compiled() -> None:
    """Switch the cache on, unless the user has switched it off or given JAX another, or it has no safe place."""
    import jax
    import jaxlib

    setting = os.environ.get(VARIABLE)
    if setting == "off" or jax.config.jax_compilation_cache_dir:
        return
    root = Path(setting).expanduser() if setting else platformdirs.user_cache_path("genefill") / "compiled"
    processor = sha256(_processor().encode()).hexdigest()[:KEY_DIGITS]
    folder = root.absolute() / f"jaxlib-{jaxlib.__version__}-{processor}"
    if not _make_private(folder):
        return

    jax.config.update("jax_compilation_cache_dir", str(folder))
    # With a limit, JAX also has processes take turns through a lock.
    jax.config.update("jax_compilation_cache_max_size", MOST_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # After a damaged entry or on a full disk, JAX compiles as usual, and there is nothing for the user to do.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def _processor() -> str:
    """Code that was compiled for one kind of processor can crash another, and a cluster's nodes share a home.

    Where the system doesn't describe its processor, the machine's name stands for it.
    """
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    features = sorted({line for line in lines if line.startswith(PROCESSOR_FIELDS)})
    return "\n".join([platform.machine(), *(features or [platform.node()])])


def _make_private(folder: Path) -> bool:
    """Whether the folder now exists and is this user's alone. Whoever can write to it can have their code run."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    if os.name == "nt":  # Its permissions aren't in the mode.
        return True
    is_open_to_others = status.st_mode & 0o077
    return status.st_uid == os.getuid() and not is_open_to_others and os.access(folder, os.W_OK)
