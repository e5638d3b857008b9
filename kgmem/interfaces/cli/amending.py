"""Commands that state and amend facts, and rule on names and predicates."""

import typer

from kgmem.interfaces.cli.calls import offer
from kgmem.interfaces.cli.output import print_facts, table
from kgmem.memory import Memory
from kgmem.model import Added

commands = typer.Typer()


def _changed(added: Added) -> None:
    print_facts({fact.id: fact for fact in (*added.superseded, *added.facts)}.values(), ids=True)


offer(commands, Memory.remember, "State a fact.", _changed, creates=True)
offer(commands, Memory.retract, "Say that a fact stops holding. Its history stays.", _changed, creates=True)
offer(commands, Memory.end_fact, "End one fact, by its id. Its history stays.", _changed)
offer(commands, Memory.reopen_fact, "Undo the ending of a fact.", _changed)
offer(commands, Memory.correct, "Replace a fact's value, dates or other parts, which were always wrong.", _changed)
offer(commands, Memory.settle, "Close a conflict in favour of one side.", _changed)
offer(commands, Memory.merge_entities, "Rule that one name stands for another.", creates=True)
offer(commands, Memory.split_entity, "Undo a merge of names, or prevent one.", creates=True)
offer(commands, Memory.merge_facts, "Rule that a property or an instruction is a version of another, by their ids.")
offer(commands, Memory.split_fact, "Undo a merge of facts.")
offer(commands, Memory.register_predicate, "Add or redefine a predicate, for all users.", creates=True)
offer(
    commands,
    Memory.predicates,
    "List the built-in and the registered predicates.",
    table("name", "cardinality", "category", "safety", "opposite"),
)
