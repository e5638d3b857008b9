"""A process for the crash tests to kill: `python -m tests.safety.victim JOB URL ARGUMENT`.

It prints a line for each write that was acknowledged.
"""

import sys
from itertools import count

from kgmem import Memory

CITIES = ("Leeds", "Porto", "Oslo")


def batch(number):
    """Three messages that must be stored all or none."""
    lines = (f"I live in {CITIES[number % 3]}.", f"I spent ${number % 50 + 1} on coffee.", f"This is note {number}.")
    at = f"{2000 + number // 336}-{number // 28 % 12 + 1:02}-{number % 28 + 1:02}"
    return [
        {"id": f"{number}.{n}", "content": line, "timestamp": at, "session_id": str(number // 4)}
        for n, line in enumerate(lines)
    ]


def main(job, url, argument):
    with Memory(url) as memory:
        if job == "import":
            print("ready", flush=True)
            while True:
                memory.restore(argument)
                memory.erase_user("copied")
        for number in count(int(argument)):
            memory.add(batch(number), user_id="ada")
            print(number, flush=True)
            if job == "consolidate":
                memory.consolidate(user_id="ada")


if __name__ == "__main__":
    main(*sys.argv[1:])
