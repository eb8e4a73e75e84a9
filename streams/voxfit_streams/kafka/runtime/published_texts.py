"""Reading the vocabularies topic."""

from dataclasses import replace

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_streams.kafka.protocol.outputs import Manifest, Text, checksum, from_text, piece_keys
from voxfit_streams.kafka.runtime.admin import Admin


class PublishedTexts:
    """The texts that results name. What retention or a deletion has removed is None."""

    def __init__(self, admin: Admin, topic: str) -> None:
        self._admin, self.topic = admin, topic
        self._oldest = admin.starts(topic).get(0)
        self._bases: dict[str, RankedWords | None] = {}

    def vocabulary(self, manifest: Manifest, lowest: int) -> RankedWords | None:
        """Down to the count `lowest`."""
        if lowest < (manifest.lowest or min(manifest.thresholds, default=0)):
            return None
        words = self.read(manifest, "", manifest.text)
        if not words or not manifest.base:
            return words and words.at(lowest)
        base = self._bases.get(manifest.base.sha256) or self.read(manifest, "base", manifest.base)
        self._bases[manifest.base.sha256] = base
        return base and replace(words.at(lowest), base=base.words)

    def read(self, manifest: Manifest, kind: str, text: Text) -> RankedWords | None:
        if self._oldest is None or text.offset < self._oldest:
            return None
        keys, found = piece_keys(manifest.train_end, kind, text.pieces), dict[bytes | None, bytes]()
        for _, key, value in self._admin.read(self.topic, text.offset):
            if key in keys:
                found[key] = value or b""
            if len(found) in (0, len(keys)):
                break
        if len(found) < len(keys):
            return None
        joined = b"".join(found[key] for key in keys)
        if checksum(joined) != text.sha256:
            raise VoxfitError(
                f"The vocabulary of {manifest.train_end} in topic {self.topic} does not match its checksum."
            )
        return from_text(joined)
