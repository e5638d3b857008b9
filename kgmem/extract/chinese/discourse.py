"""What one clause leaves to the next: Chinese drops a subject, an object or a time that was just said."""

from dataclasses import dataclass

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.matching import Reading
from kgmem.extract.chinese.patterns import any_of
from kgmem.extract.chinese.people import Person
from kgmem.extract.chinese.phrase import Phrase
from kgmem.resources import lexicon

_ENDS_THE_PAST = frozenset({"now", "done", "dated", "ahead"})


@dataclass(slots=True)
class Discourse:
    subject: Person | None = None
    """Of a clause that has none; None for the speaker."""
    adrift: bool = False
    """The talk has turned to someone unknown, so a clause with no subject says nothing of anyone."""
    previous: Frame | None = None
    reading: Reading | None = None
    """Of the previous clause."""
    topic: Phrase | None = None

    def complete(self, frame: Frame) -> None:
        """Gives the clause what it leaves unsaid."""
        previous, has_subject = self.previous, "subject" in frame.marks
        if previous is None or previous.clause.sentence != frame.clause.sentence:
            frame.marks.add("opening")
        else:
            _continue_sentence(previous, frame)
            if "done" in previous.marks and self.reading:
                frame.marks.add("sequel")
        if previous and "correction" in previous.marks:
            frame.marks.add("correction")
        frame.topic = self.topic
        # "你好，朋友" addresses the assistant.
        is_address = frame.subject and not (frame.core or frame.subject.name or frame.clause.phrase.has("我|家里"))
        if frame.core.has("^(?:{stranger}|{kin})") and not frame.core.has("[叫喊呼醒]我"):
            self.adrift = not (has_subject and frame.core.has("^{acquire}"))
        elif is_address:
            frame.subject = None
            frame.marks.discard("subject")
        elif has_subject or frame.core.has("^(?:作为|身为)"):
            self.subject, self.adrift = frame.subject, False
        else:
            frame.subject = self.subject
            # One who has just said something of themselves is as good as named.
            if previous and "subject" in previous.marks and self.reading and not (self.subject or previous.subject):
                frame.marks |= {"subject", "carried"}
            elif self.subject and not self.subject.is_pet and "opening" not in frame.marks:
                frame.marks.add("theirs")

    def goes_on_with_a_list(self, frame: Frame) -> bool:
        """In "保险管门诊，还有高原病" the 有 is not "to have"."""
        said_before = self.reading or (self.previous and self.previous.core.has("^有"))
        return (
            frame.marks.isdisjoint(("subject", "opening"))
            and not said_before
            and bool(frame.clause.phrase.has("^还有"))
        )

    def advance(self, frame: Frame, reading: Reading | None) -> None:
        if frame.subject and "subject" in frame.marks and reading is None and frame.core.has("的|(?<!比)我"):
            # In "我妈做的菜真好吃，特别喜欢红烧肉" it is anyone's guess who likes it.
            self.adrift = True
        if (
            reading is None
            and not frame.subject
            and (_has_unknown_subject(frame.core) or frame.core.has("[让给是]{kin}$"))
        ):
            self.adrift = True
        if reading and reading.last_object:
            self.topic = reading.last_object
        elif frame.core:
            self.topic = frame.core
        self.previous, self.reading = frame, reading


def _has_unknown_subject(core: Phrase) -> bool:
    """Whether it is like "新来的保安是东北人", after which "住在地下室" is not about the speaker."""
    match = core.has("^(?P<who>(?:{plain}|的){2,8}?){adverbs}{human_predicate}")
    return bool(match and not core.group(match, "who").has("{familiar}|{place}$") and tags.is_noun(match["who"]))


def _continue_sentence(previous: Frame, frame: Frame) -> None:
    if not previous.core:
        frame.marks |= previous.marks
    elif "past" in previous.marks and frame.marks.isdisjoint({*_ENDS_THE_PAST, "subject"}):
        frame.marks.add("past")
    if frame.clause.phrase.has("^(?:[也还但并又]|特别是|尤其|比如|谢谢)") or (
        previous.core and previous.clause.phrase.has("^[他她它这那]|[在像]")
    ):
        frame.marks.add("narrated")
    heralds = lexicon("chinese/marks")["heralds"]
    frame.marks |= {mark for mark, words in heralds.items() if previous.core.has(f"{any_of(words)}$")}
    if "now" in frame.marks:
        frame.marks.discard("past")
    is_sequel = "brief" in previous.marks and frame.core.has("^.{0,6}了")
    if not frame.times and (not previous.core or is_sequel):
        frame.date(previous.times)
