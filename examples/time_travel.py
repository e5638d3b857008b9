"""What is true now, what was true then, and what the memory believed at the time.

python examples/time_travel.py
"""

from datetime import UTC, datetime

from kgmem import Memory

with Memory(":memory:") as memory:

    def home(**when: str | datetime) -> str:
        return ", ".join(fact.object for fact in memory.facts(user_id="ada", predicate="lives_in", **when))

    memory.add("I live in Leeds.", user_id="ada", at="2022-03-01")
    memory.add("I moved to Porto yesterday.", user_id="ada", at="2024-06-02")
    print("Now:", home())
    print("At the end of 2023:", home(as_of="2023-12-31"))

    # An older conversation is imported late. It takes its place by date, and does not disturb the present.
    before_the_import = datetime.now(UTC)
    memory.add("I moved to Lyon today.", user_id="ada", at="2023-09-15")
    print("\nNow, after a late import:", home())
    print("At the end of 2023, as known now:", home(as_of="2023-12-31"))
    print("At the end of 2023, as known before:", home(as_of="2023-12-31", known_at=before_the_import))

    print("\nEvery version, and why:")
    for fact in memory.history(user_id="ada", subject="user", predicate="lives_in"):
        [source] = memory.messages(user_id="ada", ids=fact.sources)
        end = f"{fact.valid_to:%Y-%m-%d}" if fact.valid_to else "now"
        print(f"  {fact.object:6} {fact.valid_from:%Y-%m-%d} to {end:10}  {source.text}")
