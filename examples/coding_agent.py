"""What a coding agent recalls from two memories: the developer's own, and the one that her project's team shares.

python examples/coding_agent.py
"""

from kgmem import Memory

RUNBOOK = """\
# Releases

Tag the commit, then run `make release`. It builds the image and rolls it out to staging.

# Rollback

To undo a bad deploy, run `make rollback TAG=v41`. It takes about two minutes.
"""

with Memory(":memory:") as memory:
    # What holds wherever Ada works goes into her own memory.
    memory.add("Always reply in British English.", user_id="ada", at="2025-01-06")

    # What is said while working goes into the project's, under the speaker's name.
    def say(name: str, text: str, day: str) -> None:
        memory.add({"role": "user", "name": name, "content": text}, user_id="shop", session_id=day, at=day)

    say("ada", "Always use pnpm. Never commit to main directly.", "2025-01-07")
    say("joao", "The launch deadline is March 14.", "2025-01-08")
    say("ada", "The launch deadline is now April 11.", "2025-02-20")

    # A document is found by passage and makes no facts. So is a note that the agent saves after a hard fix.
    memory.add_document("Runbook", RUNBOOK, user_id="shop", at="2025-01-09")
    note = "The checkout test timed out as two workers shared one Redis database. Give each its own with REDIS_DB."
    memory.add_document("Fix: flaky checkout test", note, user_id="shop", at="2025-02-03")

    for prompt in (
        "Add zod to the api package.",
        "When is the launch deadline?",
        "How do I undo a bad deploy?",
        "The checkout test times out again.",
    ):
        context = memory.context(prompt, user_id="ada", shared=["shop"], asker="ada", as_of="2025-03-01")
        print(f"> {prompt}\n{context.text}\n")
