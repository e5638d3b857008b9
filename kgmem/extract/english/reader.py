"""Reads one parsed sentence: applies the rules to its clauses, and keeps track of who and what is meant."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from kgmem.extract.english import amounts, people, revisions, wording
from kgmem.extract.english.clauses import Analysis, Clause
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.people import Person, Tie
from kgmem.extract.english.phrases import full_phrase
from kgmem.extract.english.prose import Sentence
from kgmem.extract.english.rules import Rule, free_rules, verb_rules
from kgmem.extract.english.runs import Value
from kgmem.extract.english.slots import Slots
from kgmem.extract.english.stances import INFERRED, Reading, reading
from kgmem.extract.english.vagueness import is_vague
from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import POSSESSIVES, Words, lower_at
from kgmem.model import Statement


class SentenceReader:
    def __init__(self, sentence: Sentence, words: Words, discourse: Discourse) -> None:
        self._sentence, self._discourse = sentence, discourse
        self._analysis = Analysis(sentence.text, words, discourse.turn)
        self._words = self._analysis.words
        self._subjects: dict[int, Person | None] = {}
        self._mentioned_to = 0
        self._has_tied = False
        forms = frozenset().union(*(word.forms for word in self._words))
        message = discourse.turn.episode.text
        self._free_rules = [rule for rule in free_rules() if rule.pattern.could_match(forms) and rule.fits(message)]

    def read(self) -> Iterator[Statement]:
        topic = self._discourse.topic
        self._discourse.topic_is_near &= topic is not None and topic.head.capitalised
        found: list[tuple[Clause, Statement]] = []
        seen = set()
        for clause in self._analysis.clauses:
            is_new = clause.start not in seen
            seen.add(clause.start)
            statements = list(self._introductions(clause.start))
            subject = self._subject(clause)
            if is_new:
                self._discourse.note_strangers(clause.text)
            statements += self._introductions(clause.end)
            applied = list(self._free(clause)) if is_new else []
            is_understood = any(s.confidence > INFERRED and wording.is_informative(s) for s in applied)
            applied += self._on_verb(clause, subject, is_understood) if subject and clause.predicate else []
            found += [(clause, statement) for statement in (*statements, *applied)]
            self._note_topic(clause, subject)
        subjects = {c.start: p.subject for c in self._analysis.clauses if (p := self._subject(c))}
        counted = list(amounts.measured(self._analysis, self._discourse, subjects))
        # An amount tells a deed or an aim more exactly than its clause's words do.
        starts = {clause.start for clause, _ in counted}
        found = [(c, s) for c, s in found if c.start not in starts or not wording.is_loose(s)]
        for _, statement in (*found, *counted):
            if self._sentence.context and wording.is_loose(statement):
                continue  # The asker's words are too loose to be the speaker's plan.
            context = tuple(dict.fromkeys((*self._sentence.context, *statement.context)))
            yield replace(statement, span=self._sentence.span, context=context)

    def _subject(self, clause: Clause) -> Person | None:
        position = clause.subject
        if position is None:
            return None
        if position not in self._subjects:
            self._subjects[position] = person = self._read_subject(position)
            if person:
                self._discourse.mention(person)
        return self._subjects[position]

    def _read_subject(self, position: int) -> Person | None:
        if self._words[position].lower == "who":
            before = self._words[position - 1 - (self._words[position - 1].lower == ",")]
            is_object = self._has_tied and (before.could_be_name or people.role_at([before], 0))
            follows_person = (is_object or self._mentioned_to >= position - 1) and self._discourse.people
            return self._discourse.people[-1] if follows_person else None
        found = self._discourse.person_at(self._words, position)
        if found is None or found[1] >= len(self._words):
            return None
        # In "my sister's flat is small" the subject is the flat.
        following = self._words[found[1]]
        is_whole = following.tag not in ("POS", "NN", "NNP", "CC", "IN") or found[1] == position + 1
        return found[0] if is_whole and following.lower not in ("'s", "and") else None

    def _introductions(self, end: int) -> Iterator[Statement]:
        """The ties that mentions up to `end` take for granted: "my sister Wren" says that there is one."""
        position = self._mentioned_to
        while position < end:
            word = self._words[position]
            may_open = word.lower in POSSESSIVES or word.capitalised or not position
            found = self._discourse.person_at(self._words, position) if may_open else None
            if (
                found is None
                or not found[0].ties
                or (found[0].context and position and position not in self._subjects)
                or (word.among("pronoun") and found[1] == position + 1)
            ):
                position += 1
                continue
            person, self._mentioned_to = found
            self._discourse.mention(person)
            is_spoken_to = cue("calls_brother").search(self._sentence.text) and person.ties[0].said == "brother"
            if not is_spoken_to and not cue("absent").search(self._sentence.text[: word.offset]):
                ties = list(filter(wording.is_worth_knowing, person.ties))
                # Nor is the son of some friend news.
                for tie in ties if ties == list(person.ties) else [tie for tie in ties if tie.name]:
                    yield wording.tied(replace(_BLANK, context=person.context), tie)
            position = found[1]

    def _free(self, clause: Clause) -> Iterator[Statement]:
        done: set[tuple[tuple[str, ...], str, bool]] = set()
        for rule in self._free_rules:
            key = (rule.predicates, rule.kind, rule.presupposed)
            if key in done or (rule.amid and self._is_about_another(clause)):
                continue
            slots = Slots(self._discourse, clause, rule.kind == "denies", anywhere=True)
            values = rule.pattern.search(self._words, range(clause.start, clause.end), slots)
            if values is not None and (how := reading(rule, clause, self._discourse.turn.now)):
                done.add(key)
                yield from self._statements(rule, how, values, Person(self._discourse.speaker), clause)

    def _is_about_another(self, clause: Clause) -> bool:
        """A name before "is" may be a town or a firm, and not a person."""
        subject = self._subject(clause)
        if subject is None or subject.subject == self._discourse.speaker:
            return False
        return bool(subject.ties) or clause.verb.tense == "past"

    def _on_verb(self, clause: Clause, subject: Person, is_understood: bool) -> list[Statement]:
        statements: list[Statement] = []
        done: set[tuple[tuple[str, ...], str, str]] = set()
        forms = frozenset().union(*(word.forms for word in clause.predicate))
        for rule in verb_rules():
            pattern = rule.pattern
            if pattern.opening and pattern.opening.isdisjoint(clause.predicate[0].forms):
                continue
            if not rule.fits(self._discourse.turn.episode.text):
                continue
            if rule.fallback and (is_understood or any(map(wording.is_informative, statements))):
                break
            how = reading(rule, clause, self._discourse.turn.now) if pattern.could_match(forms) else None
            if how is None or (key := (rule.predicates, how.template.stance, rule.object)) in done:
                continue
            slots = Slots(self._discourse, clause, how.template.stance != "holds")
            if (values := pattern.match(clause.predicate, 0, slots)) is not None:
                done.add(key)
                statements += self._statements(rule, how, values, subject, clause)
        return statements

    def _statements(
        self, rule: Rule, how: Reading, values: Mapping[str, list[Value]], subject: Person, clause: Clause
    ) -> Iterator[Statement]:
        subject = next((value.person for value in values.get("subject", ()) if value.person), subject)
        qualifier = values["qualifier"][0].text if "qualifier" in values else None
        for value, wording_of in product(values.get("object", [Value("")]), rule.object.split("|")):
            base = replace(
                how.template,
                subject=subject.subject,
                object=wording_of.format(value.text),
                qualifier=qualifier,
                coexists=how.template.coexists or len(values.get("object", ())) > 1,
                context=(*subject.context, *value.context),
            )
            for predicate in [rule.opposite or ""] if how.opposite else rule.predicates:
                if rule.resumes:
                    yield from revisions.resumed(replace(base, predicate=predicate), rule.predicates, self._discourse)
                elif predicate == "SAME":
                    yield from revisions.switched(base, values["former"][0].text, self._discourse)
                elif predicate != "TIE":
                    statement = replace(base, predicate=predicate)
                    yield from wording.worded(statement, clause, self._sentence.text, self._discourse)
                elif (tie := self._tie(value, values, subject)) and wording.is_worth_knowing(tie):
                    yield wording.tied(base, tie)
                    self._discourse.mention(Person(tie.referent, (tie,)))
                    self._has_tied = True

    def _tie(self, value: Value, values: Mapping[str, list[Value]], subject: Person) -> Tie | None:
        """The tie that a rule speaks of: that of its object, else the one that leads to its subject."""
        tie = value.tie and replace(value.tie, owner=subject.subject)
        holder = value.person or subject
        tie = tie or (holder.ties[-1] if holder.ties else None)
        if tie is None:
            is_named = holder.subject != self._discourse.speaker and "name" not in values
            return Tie(self._discourse.speaker, people.Role("", "has_pet"), "", holder.subject) if is_named else None
        if "name" not in values:
            return tie
        name = values["name"][0].text
        if tie.name and tie.name not in name:
            self._discourse.mention(Person(name))  # Then "her name" was someone else's.
            return None
        return replace(tie, name=name)

    def _note_topic(self, clause: Clause, subject: Person | None) -> None:
        """Takes the clause's object, else a subject that is a thing, as what "it" means next."""
        start = int(subject is not None or any(word.tag.startswith("VB") for word in clause.predicate[:1]))
        while start < len(clause.predicate) and clause.predicate[start].among("before_topic"):
            start += 1
        is_own = subject is not None and subject.subject == self._discourse.speaker
        if subject or clause.subject is None:
            found = full_phrase(clause.predicate, start)
            if lower_at(clause.predicate, 0) in ("am", "was", "been") and start == 1:
                return
        else:
            found = full_phrase(self._words, clause.subject)
        if found and subject and is_vague(found[0]) and lower_at(clause.predicate, found[1]) in ("about", "on"):
            found = full_phrase(clause.predicate, found[1] + 1)  # "I changed my mind about jazz".
        if found and not found[0].is_pronoun:
            self._discourse.topic = found[0]
            is_named = found[0].head.capitalised and not found[0].head.among("function")
            is_tasted = is_own and (is_named or clause.predicate[0].kind_of("tasting"))
            self._discourse.topic_is_near = is_tasted and not is_vague(found[0])


_BLANK = Statement(subject="", predicate="", object="", confidence=INFERRED)
