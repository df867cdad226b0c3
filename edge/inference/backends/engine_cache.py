"""Keeps built engines, as a first build on a Jetson can take minutes."""

import hashlib
import logging
import platform

from edgebear.inference.backends import engines
from edgebear.system.files import cache_folder, write_atomically

log = logging.getLogger(__name__)

DIGEST_BYTES = 32


class CachedEngine:
    """This is one graph's engine for this GPU, platform and TensorRT."""

    def __init__(self, graph: bytes, title: str) -> None:
        self._graph, self._title = graph, title
        target = f"{engines.suited_to()} {platform.system()} {platform.machine()} {engines.LARGEST_BATCH}"
        self._key = hashlib.sha256(target.encode() + graph).hexdigest()
        self.path = cache_folder() / "engines" / f"{self._key[:32]}.cached"

    def get(self) -> bytes:
        """Returns the cached engine if it is there and whole, or else builds it."""
        content = self.path.read_bytes() if self.path.is_file() else b""
        digest, plan = content[:DIGEST_BYTES], content[DIGEST_BYTES:]
        return plan if digest == self._digest(plan) else self.rebuild()

    def rebuild(self) -> bytes:
        log.warning("Building the %s engine. This is done once, and can take minutes on a Jetson.", self._title)
        plan = engines.build_engine(self._graph)
        self.store(plan)
        return plan

    def store(self, plan: bytes) -> None:
        try:
            write_atomically(self.path, self._digest(plan) + plan)
        except OSError as error:
            log.warning("The engine cannot be cached (%s). Set EDGEBEAR_CACHE to a writable folder.", error)

    def _digest(self, plan: bytes) -> bytes:
        # Covers the key, so that another machine's file under this name is no more trusted than a cut-off one.
        return hashlib.sha256(self._key.encode() + plan).digest()
