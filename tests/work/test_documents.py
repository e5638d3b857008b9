"""Documents are searched by passage and cited by title, and make no facts."""

import pytest

from kgmem import InputError
from tests.prompt.test_needs import bury

NOTES = """# Planning

## People
Sofia: I am moving to Berlin in the spring, and will work from there.

## Database
We keep the nightly backups for 35 days.

```sh
# not a heading
pg_dump app
```
"""


def test_a_passage_is_found_and_cited_by_its_title(any_memory):
    bury(any_memory)
    document = any_memory.add_document("Meeting notes", NOTES, user_id="ada", at="2024-01-05")
    assert (document.text, len(document.passages)) == (NOTES, 2)
    assert any_memory.facts(user_id="ada") == []
    assert not {message.id for message in any_memory.messages(user_id="ada")} & set(document.passages)
    any_memory.consolidate(user_id="ada")
    for query, words in (("Who is moving to Berlin?", "Sofia"), ("how long do we keep backups", "35 days")):
        best = any_memory.search(query, user_id="ada")[0]
        assert (best.title, words in best.text) == ("Meeting notes", True)
        [line] = (line for line in any_memory.context(query, user_id="ada").text.splitlines() if words in line)
        assert 'the document "Meeting notes" says' in line


def test_a_new_version_replaces_the_old(any_memory):
    old = any_memory.add_document("Runbook", NOTES, user_id="ada")
    any_memory.pin(old.passages[1], user_id="ada")
    assert "35 days" in any_memory.context("backups", user_id="ada").text
    assert any_memory.add_document("Runbook", NOTES, user_id="ada").at == old.at
    new = any_memory.add_document("Runbook", NOTES.replace("35", "90"), user_id="ada")
    text = any_memory.context("backups", user_id="ada").text
    assert ("90 days" in text, "35 days" in text) == (True, False)
    assert any_memory.documents(user_id="ada") == [new]
    assert any_memory.check(user_id="ada").sound


def test_a_removed_document_leaves_no_trace(memory, tmp_path):
    memory.add_document("Runbook", NOTES, user_id="ada")
    memory.add_document("Runbook", "Ask Zorvalin.", user_id="ada")
    assert [memory.remove_document("Runbook", user_id="ada") for _ in range(2)] == [True, False]
    assert memory.search("backups", user_id="ada") == []
    assert not any(
        word in path.read_bytes() for path in tmp_path.glob("memory.db*") for word in (b"Zorvalin", b"Sofia")
    )


@pytest.mark.parametrize(
    "text", ["x" * 5_000, "word " * 2_000, "\n\n# Only a heading", "中文句子。" * 400, "#\n# \n## a\n"], ids=len
)
def test_any_text_comes_back_whole(memory, text):
    assert memory.add_document("Odd", text, user_id="ada").text == text


def test_an_empty_document_is_refused(memory):
    with pytest.raises(InputError, match="text"):
        memory.add_document("Odd", " ", user_id="ada")
