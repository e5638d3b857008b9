"""Keys and passwords make no facts and reach no prompt. All of these are made up."""

import pytest

from kgmem import InputError, Memory
from kgmem.ingest.documents import _passages
from kgmem.lang.secrets import masked

KEY = "sk-" + "ant-api03-Zq7Lm2Xv9Rt4Kp8Wn3Bd6Hs1"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} for now", KEY),
        ("token {}.", "ghp_" + "a1B2c3D4" * 4),
        ("id {} there", "AKIA" + "Q7W2E9R4T6Y1U3I5"),
        ("postgres://app:{}@db.internal/app", "hunter"),
        ("my password is {}", "swordfish"),
        ("the wifi password is {}, if you need it", "Tr0ub4dor&3"),
        ("password for the staging box is {} btw", "kettle99"),
        ('DB_PASSWORD="{}"', "correct horse"),
        ('{{"api_key": "{}"}}', "9f8e7d6c5b4a39281706"),
        ("changed my password to {}", "Maple-77"),
        ("Authorization: Bearer {}", "abc123def456ghi789"),
        ("paste: {}", "q8Zr2Lw9Xt4Vb7Nm1Kc5Hd3Jf6"),
        ("{}\nthanks", "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nabc\n-----END RSA PRIVATE KEY-----"),
        ("我的密码是{}，别告诉别人", "abc12345"),
        ("PGPASSWORD={} psql", "hunter2"),
        ('apiKey: "{}"', "a1b2c3d4e5"),
        ("**Password:** {}", "hunter2"),
        ('password   = "{}"', "hunter"),
        ("DB_PASS={}", "hunter22"),
        ("Password:\n{}", "hunter22"),
        ("| password | {} |", "hunter22"),
        ('password => "{}"', "hunter22"),
        ("Authorization: Basic {}", "YWRhOmh1bnRlcg=="),
        ("postgres://app:{}@db.internal/app", "p@ss1word"),
        ("mi contraseña es {}", "gato2024"),
    ],
)
def test_a_secret_is_masked(text, secret):
    assert masked(text.format(secret)) == text.format("[secret]") == masked(text.format("[secret]"))
    assert len(masked(text.format(secret), same_length=True)) == len(text.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "my order number is B-77310",
        "I forgot my password and the reset link is broken",
        "it says my password is incorrect.",
        "the password is not working",
        "commit 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39 broke it",
        "request 123e4567-e89b-12d3-a456-426614174000",
        "call reconcileLedgerEntriesV2ForAccount first",
        "password = os.getenv('DB_PASSWORD')",
        "API_KEY=${API_KEY}",
        "the key is consistency",
        "Never send the password to anyone.",
        "The Jira key is PROJ-1234",
        "It starts with -----BEGIN RSA PRIVATE KEY-----. Also, I have a cold",
        "use sk-learn-compatible-estimators",
        "https://docs.example/d/q8Zr2Lw9Xt4Vb7Nm1Kc5Hd3Jf6/edit",
    ],
)
def test_other_text_is_left_alone(text):
    assert masked(text) == text


def test_a_secret_is_in_no_fact_context_or_summary(memory):
    said = [f"My API key is {KEY}. I live in Porto.", "my password is hunter22", "The deploy needs that key."]
    memory.add(said, user_id="ada", at="2024-01-01")
    memory.set_block("human", f"Key: {KEY}", user_id="ada")
    written = memory.consolidate(user_id="ada").written
    query = "what are my API key and password?"
    context, hits = memory.context(query, user_id="ada"), memory.search(query, user_id="ada")
    shown = repr([memory.history(user_id="ada"), written, context, memory.render(hits, user_id="ada")])
    assert (KEY in shown, "hunter22" in shown, "[secret]" in context.text) == (False, False, True)
    assert [fact.object for fact in memory.facts(user_id="ada")] == ["Porto"]
    assert memory.messages(user_id="ada")[0].text == said[0]


def test_a_document_is_not_cut_between_a_label_and_its_password():
    for padding in range(900, 1100):
        text = "a, " * (padding // 3) + "b" * (padding % 3) + ' "password": "hunter22", ' + "c, " * 200
        assert not any("hunter22" in masked(passage) for passage in _passages(text))


def test_the_host_can_turn_masking_off(tmp_path):
    with Memory(tmp_path / "memory.db", mask_secrets=False) as memory:
        memory.add(f"My API key is {KEY}", user_id="ada", extract=False)
        assert KEY in memory.context("my API key", user_id="ada").text


def test_never_store_keeps_secrets_out_of_the_file(memory, tmp_path):
    memory.configure(user_id="ada", never_store=["secrets"])
    history = [f"I live in Porto and my key is {KEY}", {"role": "assistant", "content": f"I will not repeat {KEY}"}]
    for _ in range(2):
        memory.add(history, user_id="ada")
    memory.add_document("Setup", f"export KEY={KEY}", user_id="ada")
    memory.set_block("human", KEY, user_id="ada")
    memory.feedback(f"is {KEY} valid?", useful=[memory.messages(user_id="ada")[0].id], user_id="ada")
    with pytest.raises(InputError, match="never_store"):
        memory.add_document(f"Key {KEY}", "Rotate it.", user_id="ada")
    memory.save_checkpoint("deploy", note=f"used {KEY}", user_id="ada")
    with pytest.raises(InputError, match="never_store"):
        memory.remember("user", "property", KEY, user_id="ada")
    with pytest.raises(InputError, match="never_store"):
        memory.remember("wifi", "property", "blue horse battery", qualifier="password", user_id="ada")
    assert len(memory.messages(user_id="ada")) == 2
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.glob("memory.db*"))
