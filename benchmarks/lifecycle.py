"""How a memory ages: over simulated years, and on LoCoMo after consolidation and three years later."""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from benchmarks import locomo
from benchmarks.conversations import Question
from benchmarks.recall import Hybrid, Table, add_store_option, opened, searcher, store_folder
from benchmarks.simulated_life import PROBES, SLOTS, START, Life, Slot, simulate, small_talk
from kgmem import Memory

DAYS = 1_825
DELAYS = (1, 7, 30, 90, 180, 365, 730, 1_095, 1_460, 1_825)
_THREE_YEARS = timedelta(days=1_096)

Curves = dict[str, dict[int, float]]
"""By name, a value for each day."""


def recall_by_delay(memory: Memory, user_id: str) -> Curves:
    """The share of the probes whose answer is in the context."""
    curves: Curves = defaultdict(dict)
    for delay in DELAYS:
        moment = START + timedelta(days=delay)
        for kind, probes in PROBES.items():
            for how in ("remark", "question"):
                texts = (memory.context(getattr(p, how), user_id=user_id, as_of=moment).text for p in probes)
                found = [probe.answer in text for probe, text in zip(probes, texts, strict=True)]
                curves[f"{kind}, {how}"][delay] = mean(found)
    return curves


def faded_share(folder: Path) -> dict[str, float]:
    """The share of five years' small talk that has faded: of all of it, and of what 200-token contexts quote."""
    talk = small_talk(DAYS)
    asked = {"user_id": talk.user_id, "as_of": talk.questions[0].as_of}
    with opened(talk, folder) as memory:
        faded = {hit.id for hit in memory.archive(limit=sys.maxsize, **asked)}
        shares = {"all": mean(message["id"] in faded for message in talk.messages)}
        for name, fading in (("quoted with fading off", False), ("quoted", True)):
            memory.configure(user_id=talk.user_id, fading=fading)
            hits = (hit for q in talk.questions for hit in memory.context(q.text, max_tokens=200, **asked).hits)
            shares[name] = mean(hit.id in faded for hit in hits if hit.kind == "episode")
    return shares


def current_by_day(memory: Memory, life: Life) -> Curves:
    """The share of answers that use the current value, for a reader who takes the first unmarked one."""
    hybrid, curves = Hybrid(life.conversation).rankers()["hybrid"], defaultdict(dict)
    texts = {message["id"]: message["content"] for message in life.conversation.messages}

    def from_context(slot: Slot, moment: datetime) -> list[str]:
        lines = memory.context(slot.question, user_id=life.conversation.user_id, as_of=moment).text.splitlines()
        return [line for line in lines if "outdated" not in line and "no longer true" not in line]

    def from_hybrid(slot: Slot, moment: datetime) -> list[str]:
        return [texts[key] for key in hybrid(Question(slot.question, (), moment))]

    for day in range(15, DAYS, 60):
        moment = START + timedelta(days=day)
        for name, lines in (("kgmem context", from_context), ("hybrid search of messages", from_hybrid)):
            answers = (next((v for line in lines(s, moment) for v in s.values if v in line), "") for s in SLOTS)
            curves[name][day] = mean(a == life.value(s, moment) for a, s in zip(answers, SLOTS, strict=True))
    return curves


def tiers_by_day(memory: Memory, life: Life) -> Curves:
    curves: Curves = defaultdict(dict)
    user_id = life.conversation.user_id
    for day in range(25, DAYS + 1, 60):
        moment = START + timedelta(days=day)
        said = sum(message["timestamp"] <= moment for message in life.conversation.messages)
        cold = sum(hit.kind == "episode" for hit in memory.archive(user_id=user_id, as_of=moment, limit=sys.maxsize))
        curves["all messages"][day], curves["warm messages"][day] = said, said - cold
    return curves


def plot(curves: Curves, path: Path, y_label: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    for place, (name, values) in enumerate(curves.items()):
        # Each is thinner than the one under it, so that lines which coincide stay visible.
        axes.plot(list(values), list(values.values()), label=name, lw=1.6 * (len(curves) - place))
    axes.set(xlabel="day", ylabel=y_label)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def simulated_years(folder: Path, plots: Path | None) -> None:
    life = simulate(DAYS)
    with opened(life.conversation, folder) as memory:
        recall = recall_by_delay(memory, life.conversation.user_id)
        current, sizes = current_by_day(memory, life), tiers_by_day(memory, life)
    for name, share in faded_share(folder).items():
        print(f"small talk that has faded, {name}: {share:.2f}")
    print("recall after days:", *DELAYS)
    for name, values in recall.items():
        print(f"  {name}:", *(f"{value:.2f}" for value in values.values()))
    for name, values in current.items():
        print(f"current value, {name}: {mean(values.values()):.2f} of {len(values) * len(SLOTS)} answers")
    for name, values in sizes.items():
        print(f"{name} on day {max(values)}: {values[max(values)]}")
    if plots:
        plot(current, plots / "lifecycle-current.png", "share with the current value")
        plot(sizes, plots / "lifecycle-tiers.png", "messages")


def aged_locomo(path: Path, folder: Path) -> Table:
    """Recall@10 of search, before and after consolidation and three years on."""
    table = Table()
    for conversation in locomo.load(path):
        user_id, questions = conversation.user_id, conversation.questions
        with opened(conversation, folder) as memory:
            # A store that is used again may have been consolidated.
            memory.consolidate(user_id=user_id, as_of="1900-01-01")
            search = searcher(memory, user_id)
            table.measure({"search": search}, questions)
            memory.consolidate(user_id=user_id, as_of=questions[0].as_of)
            table.measure({"search, consolidated": search}, questions)
            later = [replace(question, as_of=question.as_of + _THREE_YEARS) for question in questions]
            memory.consolidate(user_id=user_id, as_of=later[0].as_of)
            table.measure({"search, three years on": search}, later)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="Measure on LoCoMo's JSON file, not on simulated years.")
    parser.add_argument("--plots", type=Path, help="Draw the simulated years into this folder.")
    add_store_option(parser)
    arguments = parser.parse_args()
    with store_folder(arguments.stores) as folder:
        if arguments.locomo:
            print(aged_locomo(arguments.locomo, folder))
        else:
            simulated_years(folder, arguments.plots)


if __name__ == "__main__":
    main()
