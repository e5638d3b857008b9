"""The conflict rules: folds a slot's claims, in order of effect, into versions."""

from collections.abc import Iterable
from datetime import datetime

from kgmem.catalogue import Catalogue
from kgmem.model import Claim, EndReason, Fact
from kgmem.resolve.links import Link
from kgmem.resolve.matching import slots, with_literal_retractions
from kgmem.resolve.names import Alias, Names, roles_in
from kgmem.resolve.slots import Filed, file_claim
from kgmem.resolve.timeline import Step, timeline
from kgmem.resolve.version import Version


def resolve_log(
    claims: Iterable[Claim], catalogue: Catalogue, aliases: Iterable[Alias] = (), links: Iterable[Link] = ()
) -> list[Fact]:
    """Every fact version that a user's whole log gives."""
    standing = {claim.id: claim for claim in claims if claim.withdrawn_at is None}.values()
    names = Names(aliases, roles_in(standing, catalogue), links)
    filed = [file_claim(claim, catalogue, names) for claim in standing]
    return facts_in(slots(with_literal_retractions(filed, filed)))


def facts_in(grouped: dict[str, list[Filed]]) -> list[Fact]:
    return [version.fact(slot) for slot in sorted(grouped) for version in resolve(grouped[slot])]


def resolve(members: list[Filed]) -> list[Version]:
    """One slot's versions. The order of `members` does not matter."""
    fold = _Fold()
    for step in timeline(members):
        fold.take(step)
    return fold.finish()


class _Fold:
    def __init__(self) -> None:
        self._versions: list[Version] = []
        self._open: list[Version] = []
        self._contested: list[Version] = []
        self._unsucceeded: Version | None = None
        """The version that ended last, if no later one supersedes it yet."""
        self._homes: dict[Step, Version] = {}

    def take(self, step: Step) -> None:
        self._expire(step.at)
        if step.voided_by:
            if step.asserts:
                self._void(step, step.voided_by)
        elif step.asserts:
            self._homes[step] = self._assert(step)
        elif not self._retract(step) and step.claim.stance == "past":
            self._recall(step)

    def finish(self) -> list[Version]:
        self._expire(None)
        starts = [v.valid_from for v in self._homes.values() if v.valid_from and v.contests is None]
        for version in self._versions:
            if version.valid_from is None and version.valid_to:
                # All that is known of an undated version is that it was over before the dated ones.
                version.valid_to = min(version.valid_to, *starts) if starts else version.valid_to
            elif right := self._put_right(version):
                right.supersedes.append(version)
        return self._versions

    def _put_right(self, wrong: Version) -> Version | None:
        """The version that replaces `wrong`, asserted by its correction or by another claim in that message."""
        correction = wrong.ended_by
        if wrong.end_reason != "corrected" or correction is None:
            return None
        if correction in self._homes:
            return self._homes[correction]
        breath = (correction.claim.episode_id, correction.claim.said_at)
        return next((v for s, v in self._homes.items() if (s.claim.episode_id, s.claim.said_at) == breath), None)

    def _assert(self, step: Step) -> Version:
        claim = step.claim
        standing = next((v for v in self._open if v.has_value(step) and not _is_another(step, v)), None)
        coexists = claim.coexists or step.filed.predicate.cardinality == "event"
        rivals = [] if standing or coexists else list(self._open)
        if claim.hedged and (firm := next((rival for rival in rivals if _resists(rival)), None)):
            return self._contest(step, firm)
        if not claim.hedged:
            for doubt in [d for d in self._contested if d.contests is standing or d.has_value(step)]:
                self._close(doubt, step.at, "settled", step)
        if standing:
            standing.support(step)
            return standing
        version = self._found(step, step.at)
        for rival in rivals:
            self._close(rival, step.at, "superseded", step)
        if step.filed.predicate.cardinality != "event" and not self._open:
            version.supersedes = rivals or ([self._unsucceeded] if self._unsucceeded else [])
        self._unsucceeded = None
        self._open.append(version)
        return version

    def _retract(self, step: Step) -> bool:
        """Ends the open versions that the retraction matches, or contests them if it is hedged. True if any matched."""
        named = [version for version in self._open if version.is_named_by(step)]
        if not step.claim.hedged:
            for doubt in [d for d in self._contested if d.founder.asserts and d.is_named_by(step)]:
                self._close(doubt, step.at, "settled", step)
        for version in named:
            if step.claim.hedged and _resists(version):
                self._contest(step, version)
            else:
                self._close(version, step.at, "retracted", step)
        return bool(named)

    def _recall(self, step: Step) -> None:
        """Handles "used to X" when X is not open: it supports X's last version, or makes one with no start."""
        held = (v for v in reversed(self._versions) if v.contests is None and v.end_reason != "corrected")
        if known := next((version for version in held if version.has_value(step)), None):
            known.support(step)
        else:
            self._found(step, None).close(step.at, "retracted", step)

    def _contest(self, step: Step, firm: Version) -> Version:
        """Records a hedged assertion or retraction as a version that contests `firm`, and returns that version."""
        for doubt in self._contested:
            alike = doubt.founder.asserts == step.asserts and (not step.asserts or doubt.has_value(step))
            if doubt.contests is firm and alike:
                doubt.support(step)
                return doubt
        doubt = self._found(step, step.at)
        doubt.contests = firm
        self._contested.append(doubt)
        return doubt

    def _void(self, step: Step, by: Step) -> None:
        """Records a claim that never held as a version with an empty interval."""
        last = self._versions[-1] if self._versions else None
        if last and last.ended_by is by and last.end_reason == "corrected" and last.has_value(step):
            last.support(step)
        else:
            self._found(step, step.at).close(step.at, "corrected", by)

    def _found(self, step: Step, valid_from: datetime | None) -> Version:
        self._versions.append(Version(step, valid_from))
        return self._versions[-1]

    def _expire(self, moment: datetime | None) -> None:
        due = [(v.until, v) for v in self._open + self._contested if v.until and (not moment or v.until <= moment)]
        for until, version in sorted(due, key=lambda pair: pair[0]):
            if version.end_reason is None:
                self._close(version, until, "expired")

    def _close(self, version: Version, at: datetime, reason: EndReason, by: Step | None = None) -> None:
        version.close(at, reason, by)
        if version.contests:
            self._contested.remove(version)
            return
        self._open.remove(version)
        self._unsucceeded = version
        for doubt in [doubt for doubt in self._contested if doubt.contests is version]:
            self._close(doubt, at, "settled", by)


def _resists(version: Version) -> bool:
    """Whether it takes a firm claim to end the version."""
    return version.firm or version.founder.filed.predicate.safety


def _is_another(step: Step, version: Version) -> bool:
    """Whether the step is a further occurrence ("another coffee"), and not a second extractor's claim of `version`."""
    claim = step.claim
    if step.filed.predicate.cardinality != "event" or not claim.coexists:
        return False
    readers = {
        m.claim.extractor for m in version.members if m.claim.episode_id == claim.episode_id and m.claim.coexists
    }
    return not readers or claim.extractor in readers
