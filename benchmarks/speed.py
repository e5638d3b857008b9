"""Search and ingest speed on LoCoMo, beside Mem0 in the same run, with the same embedder."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import locomo
from benchmarks.conversations import Conversation
from benchmarks.timing import milliseconds, timed
from kgmem import Memory
from kgmem.engine.embedders import ENGLISH

QUESTIONS_EACH = 60
SINGLE_ADDS = 200


def measure_kgmem(url: str, conversations: list[Conversation]) -> dict[str, Any]:
    with Memory(url) as memory:
        if memory.users():
            raise SystemExit("The benchmark needs an empty store.")
        memory.add("I live in Leeds, and this loads the models.", user_id="warm-up")
        bulk = sum(timed(memory.add, c.messages, user_id=c.user_id) for c in conversations)
        searches, contexts = [], []
        for conversation in conversations:
            ask = {"user_id": conversation.user_id, "as_of": conversation.questions[0].as_of}
            memory.context("A first query builds the indexes.", **ask)
            queries = [question.text for question in conversation.questions[:QUESTIONS_EACH]]
            searches += [timed(memory.search, query, **ask) for query in queries]
            contexts += [timed(memory.context, query, **ask) for query in queries]
        singles = [timed(memory.add, m, user_id="single") for m in conversations[0].messages[:SINGLE_ADDS]]
        for user_id in memory.users():
            memory.erase_user(user_id)
    return {"bulk": bulk, "search": searches, "context": contexts, "single": singles}


def measure_mem0(python: Path, conversations: list[Conversation]) -> dict[str, Any]:
    texts = {c.user_id: [f"{m['name']}: {m['content']}" for m in c.messages] for c in conversations}
    work = {
        "embedder": ENGLISH,
        "messages": texts,
        "queries": {c.user_id: [q.text for q in c.questions[:QUESTIONS_EACH]] for c in conversations},
        "singles": texts[conversations[0].user_id][:SINGLE_ADDS],
    }
    command = [python, Path(__file__).with_name("mem0_side.py")]
    output = subprocess.run(command, input=json.dumps(work), stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(output.splitlines()[-1])


def row(system: str, timings: dict[str, Any], messages: int) -> str:
    context = f"{milliseconds(timings['context']):.1f}" if "context" in timings else ""
    return (
        f"| {system} | {milliseconds(timings['search']):.1f} | {milliseconds(timings['search'], 95):.1f} | {context} "
        f"| {messages / timings['bulk']:.0f} | {milliseconds(timings['single']):.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file.")
    parser.add_argument("--mem0", type=Path, help="The Python of a venv with mem0ai and sentence-transformers.")
    parser.add_argument("--neo4j", help="The URL of an empty Neo4j to measure too.")
    parser.add_argument("--conversations", type=int, default=5)
    arguments = parser.parse_args()
    conversations = locomo.load(arguments.file)[: arguments.conversations]
    messages = sum(len(conversation.messages) for conversation in conversations)
    print("| system | search p50, ms | search p95, ms | context p50, ms | bulk, messages/s | one add p50, ms |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        print(row("kgmem, SQLite", measure_kgmem(f"{folder}/memory.db", conversations), messages), flush=True)
    if arguments.neo4j:
        print(row("kgmem, Neo4j", measure_kgmem(arguments.neo4j, conversations), messages), flush=True)
    if arguments.mem0:
        timings = measure_mem0(arguments.mem0, conversations)
        print(row(f"Mem0 {timings['version']}, no extraction", timings, messages))


if __name__ == "__main__":
    main()
