"""A memory in Chinese. The parser and the embedder are chosen by the script, so nothing needs to be set.

python examples/chinese.py
"""

from kgmem import Memory

DIALOGUE = {
    "2025-01-06": "我叫林小舟，住在苏州。我对花生过敏。",
    "2025-02-10": "我喜欢喝拿铁。",
    "2025-03-03": "请记住我每周三下午3点有团队例会。",
    "2025-04-16": "我最近花生脱敏治疗成功了。",
    "2025-06-20": "我上周搬到了杭州。",
}

with Memory(":memory:", timezone="Asia/Shanghai") as memory:
    for day, text in DIALOGUE.items():
        memory.add(text, user_id="lin", at=day)

    for day in ("2025-02-28", "2025-07-01"):
        facts = memory.facts(user_id="lin", as_of=day)
        print(f"{day}：", "；".join(f"{fact.predicate} {fact.object}" for fact in facts))

    for reminder in memory.upcoming("lin", as_of="2025-07-01"):
        print(f"提醒：{reminder.due:%Y-%m-%d %H:%M} {reminder.text}")

    print(memory.context("我住在哪里？", user_id="lin", as_of="2025-07-01").text)
