"""A user's messages and claims, as an erasure reads them."""

from collections.abc import Iterable

from kgmem.catalogue import Catalogue
from kgmem.facts.name_cache import NameCache
from kgmem.model import USER, Claim, Episode
from kgmem.resolve.fold import resolve
from kgmem.resolve.matching import slots, with_literal_retractions
from kgmem.resolve.slots import Filed, file_claim, topic_of
from kgmem.resolve.version import Version
from kgmem.store.protocol import Reader


class Log:
    def __init__(self, reader: Reader, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.episodes = {episode.id: episode for episode in reader.since(Episode)}
        self.claims = {claim.id: claim for claim in reader.since(Claim)}
        self.names = NameCache.build(reader, catalogue, self.claims.values()).names

    def folded(self, beside: Iterable[str]) -> tuple[list[Filed], list[Version]]:
        """The claims in the topics of the slots `beside`, and their versions, which know the claim that ended them."""
        topics = set(map(topic_of, beside))
        filed = [file_claim(c, self.catalogue, self.names) for c in self.claims.values() if topic_of(c.slot) in topics]
        standing = [item for item in filed if not item.claim.withdrawn_at]
        grouped = slots(with_literal_retractions(standing, standing))
        return filed, [version for members in grouped.values() for version in resolve(members)]


def words_of(claim: Claim) -> list[str]:
    """The claim's fields that hold a user's words, which "user" is not."""
    fields = (claim.subject, claim.object, claim.qualifier, claim.referent)
    return [words.removeprefix(f"{USER}'s ") for words in fields if words and words != USER]
