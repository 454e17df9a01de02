"""How much memory this process can have."""

import math
import os
from contextlib import suppress
from pathlib import Path

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> float:
    """In bytes: the machine's, or any lower limit of the container or of `ulimit -v`.

    Past the first two, Linux ends a process without a word. Windows tells none of them, but it
    refuses an allocation that it cannot meet.
    """
    known = [math.inf]
    with suppress(ImportError, OSError, ValueError):
        import resource

        known.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        known.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # "max" means none
            known.append(int(Path(path).read_text()))
    return min(limit for limit in known if limit > 0)
