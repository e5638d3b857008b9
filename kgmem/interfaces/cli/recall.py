"""Commands that read a memory."""

from typing import Annotated

import typer
from typer import Option

from kgmem.interfaces.cli.calls import offer
from kgmem.interfaces.cli.output import print_facts, print_hits, print_table, say, table
from kgmem.memory import Memory

commands = typer.Typer()

Ids = Annotated[bool, Option("--ids", help="Show each fact's id, which correct, pin and erase take.")]

offer(commands, Memory.search, "Find the messages, facts and knowledge that bear on a query.", print_hits)
offer(commands, Memory.context, "Print the memories to put in a prompt.", lambda found: say(found.text))
offer(commands, Memory.facts, "List the facts that hold now, or held at another time.", print_facts, ids=Ids)
offer(commands, Memory.history, "List every version of the facts, oldest first.", print_facts, ids=Ids)
offer(commands, Memory.messages, "List the stored messages.", table("id", "said_at", "speaker", "text"))
offer(commands, Memory.documents, "List the documents.", table("title", "at", "tags", empty="No documents."))
offer(
    commands,
    Memory.conflicts,
    "List the questions that would settle open conflicts.",
    table("id", "question", empty="No open conflicts."),
)
offer(
    commands,
    Memory.users,
    "List the users who have a memory in the store.",
    lambda users: print_table(("user",), zip(users), empty="No users."),
)
