"""What a context holds of what a request needs, beside the same budget simply filled from search."""

import argparse
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks import lives, locomo, realmem, rhelm
from benchmarks.conversations import DATA, Conversation, Question
from benchmarks.recall import Table, add_store_option, opened, store_folder
from kgmem import Context, Memory
from kgmem.prompt.tokens import estimate_tokens

BUDGET = 800
_BASELINE_HITS, _DATE_TOKENS = 40, 14
_A_YEAR = timedelta(days=365)
_MARKED = re.compile(r"- \[[^\]]*(?:outdated|no longer true|corrected|has passed|已过时|已不成立|已更正|日期已过)")

Reader = Callable[[Memory, str, Question, int], Context]


def from_context(memory: Memory, user_id: str, question: Question, budget: int) -> Context:
    return memory.context(question.text, user_id=user_id, as_of=question.as_of, max_tokens=budget)


def from_search(memory: Memory, user_id: str, question: Question, budget: int) -> Context:
    """The baseline: whole messages, best first, each that still fits."""
    hits = []
    for hit in memory.search(question.text, user_id=user_id, k=_BASELINE_HITS, kinds=["episode"], as_of=question.as_of):
        if (cost := estimate_tokens(hit.text) + _DATE_TOKENS) <= budget:
            hits.append(hit)
            budget -= cost
    return Context("\n".join(" ".join(hit.text.split()) for hit in hits), hits)


READERS: dict[str, Reader] = {"context": from_context, "filled from search": from_search}


def holds(text: str, quote: str) -> bool:
    return " ".join(quote.lower().split()) in text.lower().replace("&lt;", "<")


def is_good(context: Context, question: Question) -> bool:
    return all(holds(context.text, quote) for quote in question.quotes)


def is_misleading(context: Context, question: Question) -> bool:
    unmarked = "\n".join(line for line in context.text.splitlines() if not _MARKED.match(line))
    return not is_good(context, question) and any(holds(unmarked, text) for text in question.stale)


def cited(context: Context, question: Question) -> float:
    """The share of the evidence that the context's messages and facts cite."""
    return question.recall(source for hit in context.hits if hit.kind != "semantic" for source in hit.sources)


def consolidated(conversation: Conversation, folder: Path, **options: str) -> Memory:
    memory = opened(conversation, folder, **options)
    memory.consolidate(user_id=conversation.user_id, as_of=max(q.as_of for q in conversation.questions))
    return memory


def on_lives(conversations: Iterable[Conversation], folder: Path, budgets: Iterable[int], **options: str) -> Table:
    table = Table()
    for life in conversations:
        with consolidated(life, folder, **options) as memory:
            for budget in budgets:
                for question in life.questions:
                    for name, read in READERS.items():
                        context = read(memory, life.user_id, question, budget)
                        if question.quotes:
                            table.add(f"good in {budget}, {name}", question, is_good(context, question))
                            table.add(f"misleading in {budget}, {name}", question, is_misleading(context, question))
                        elif read is from_context:
                            table.add(
                                f"tokens of {budget} where none are needed", question, estimate_tokens(context.text)
                            )
    return table


def on_evidence(conversations: Iterable[Conversation], folder: Path, **options: str) -> Table:
    table = Table()
    for talk in conversations:
        with consolidated(talk, folder, **options) as memory:
            for question in talk.questions:
                later = replace(question, as_of=question.as_of + _A_YEAR)
                runs = [(name, read, question) for name, read in READERS.items()]
                for name, read, asked in [*runs, ("context, a year later", from_context, later)]:
                    context = read(memory, talk.user_id, asked, BUDGET)
                    table.add(f"cited, {name}", question, cited(context, question))
                    if question.quotes:
                        quoted = sum(holds(context.text, quote) for quote in question.quotes)
                        table.add(f"quoted, {name}", question, quoted / len(question.quotes))
    return table


def measure(name: str, data: Path, folder: Path, **options: str) -> Table:
    filler = lives.Filler(data / "text")
    match name:
        case "lives" | "unseen-lives":
            path = DATA / "lives" / ("development.jsonl" if name == "lives" else "unseen")
            return on_lives(lives.load(path, filler), folder, (200, 400, BUDGET), **options)
        case "preferences":
            return on_evidence(lives.unseen_preferences(filler), folder, **options)
        case "locomo":
            return on_evidence(locomo.load(next((data / "locomo").glob("*.json"))), folder, **options)
        case _:
            return on_evidence({"rhelm": rhelm, "realmem": realmem}[name].held_out(data / name), folder, **options)


def main() -> None:
    sets = ("lives", "unseen-lives", "preferences", "locomo", "rhelm", "realmem")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--scorer", choices=("gnn", "rules"), default="gnn")
    add_store_option(parser)
    arguments = parser.parse_args()
    with store_folder(arguments.stores) as folder:
        for name in arguments.sets:
            print(f"{name}\n{measure(name, arguments.data, folder, scorer=arguments.scorer)}\n", flush=True)


if __name__ == "__main__":
    main()
