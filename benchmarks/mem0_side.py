"""Mem0's half of `benchmarks.speed`. It runs in Mem0's own environment and imports nothing from kgmem.

It reads the work as JSON on standard input and prints its timings, in seconds, as JSON.
"""

import json
import os
import sys
import tempfile
import time


def timed(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def main():
    work = json.load(sys.stdin)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        import mem0

        memory = mem0.Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": work["embedder"]}},
                "vector_store": {
                    "provider": "qdrant",
                    "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384, "on_disk": True},
                },
                # Mem0 will not start without an LLM. With infer=False it never calls it.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": f"{folder}/history.db",
            }
        )

        def add(messages, user):
            return timed(memory.add, [{"role": "user", "content": m} for m in messages], user_id=user, infer=False)

        def search(query, user):
            return timed(memory.search, query, top_k=10, filters={"user_id": user})

        add(["A first message, to load the models."], "warm-up")
        timings = {"bulk": sum(add(texts, user) for user, texts in work["messages"].items())}
        search("A first query", "warm-up")
        timings["search"] = [search(query, user) for user, queries in work["queries"].items() for query in queries]
        timings["single"] = [add([text], "single") for text in work["singles"]]
        memory.vector_store.client.close()
    print(json.dumps({"version": mem0.__version__, **timings}))


if __name__ == "__main__":
    main()
