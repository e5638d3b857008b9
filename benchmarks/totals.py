"""Memora totals: the share of questions about a sum whose exact answer stands in an 800-token context.

Memora is geniesinc/Memora (Apache-2.0). Its labels of sessions and turns never reach the engine.
"""

import argparse
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from benchmarks.memora import WEEK_START, Persona, asked_at, load
from benchmarks.recall import add_store_option, opened, store_folder
from kgmem import Memory

_FIELDS = ("total_amount", "category_total", "total_steps")
_NUMBER = re.compile(r"(?<![\d.-])\d+(?:\.\d+)?(?![\d-])")


def outcomes(memory: Memory, persona: Persona, *, verbose: bool = False) -> Iterator[bool]:
    """For each question, whether its total is in the context as a whole number and not as part of one."""
    user_id = persona.conversation.user_id
    for question in persona.questions:
        evidence = question["memory_evidence"]
        for total in (round(Decimal(evidence[field]), 2) for field in _FIELDS if field in evidence):
            memory.consolidate(user_id=user_id, as_of=asked_at(question))
            context = memory.context(question["question"], user_id=user_id, as_of=asked_at(question))
            found = total in map(Decimal, _NUMBER.findall(context.text))
            if verbose and not found:
                print(f"  {question['question']} is {total}:", *re.findall("Total .*", context.text)[:1])
            yield found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("personas", type=Path, nargs="+", help="Folders such as data/weekly/content_writer.")
    parser.add_argument("--verbose", action="store_true", help="Show the sums that were wrong.")
    add_store_option(parser)
    arguments = parser.parse_args()
    every: list[bool] = []
    with store_folder(arguments.stores) as folder:
        for persona in map(load, arguments.personas):
            with opened(persona.conversation, folder, week_start=WEEK_START) as memory:
                found = list(outcomes(memory, persona, verbose=arguments.verbose))
            print(f"{persona.conversation.user_id}: {sum(found)} of {len(found)}", flush=True)
            every += found
    print(f"all: {sum(every) / len(every):.3f} ({sum(every)} of {len(every)})")


if __name__ == "__main__":
    main()
