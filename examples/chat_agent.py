"""A chat agent that remembers. Each run is a new conversation.

    python examples/chat_agent.py [memory.db]

With KGMEM_LLM_URL and KGMEM_LLM_MODEL set, that model answers. Without them the agent needs no key, and shows
what it would have put in the prompt. Try "I'm allergic to peanuts.", leave with Ctrl-D, run it again and ask
for a snack.
"""

import sys
import uuid

from kgmem import Memory
from kgmem.llm import ChatModel

USER = "me"


def answer(model: ChatModel | None, recalled: str, history: list[dict[str, str]]) -> str:
    if model is None:
        print(recalled or "(nothing recalled)")
        return "Noted."
    transcript = "\n".join(f"{turn['role']}: {turn['content']}" for turn in history)
    return model.complete(f"You are a helpful assistant. Reply to the last message.\n{recalled}", transcript)


def main(path: str = "chat_agent.db") -> None:
    model, session = ChatModel.from_environment(), uuid.uuid4().hex
    history: list[dict[str, str]] = []
    print(f"The memory is in {path}. Say something.")
    with Memory(path) as memory:
        for text in filter(None, map(str.strip, sys.stdin)):
            history.append({"role": "user", "content": text})
            recalled = memory.context(text, user_id=USER, recent=history).text
            history.append({"role": "assistant", "content": answer(model, recalled, history)})
            print(f"agent: {history[-1]['content']}")
            # The whole history may be sent each time: what is already stored is skipped.
            for fact in memory.add(history, user_id=USER, session_id=session).facts:
                print(f"  learned: {fact.subject} {fact.predicate} {fact.object}")


if __name__ == "__main__":
    main(*sys.argv[1:])
