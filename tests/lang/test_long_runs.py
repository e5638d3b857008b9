"""Runs that an ambiguous loop can split in 2 ** n ways. With such a loop these tests never end.

`benchmarks/patterns.py` searches for more.
"""

from kgmem.extract.chinese.objects import kind
from kgmem.extract.chinese.patterns import pattern


def test_a_long_laugh_after_a_correction():
    assert pattern("{amendment}").search(f"不是虾，是蟹{'哈' * 80}")["right"] == "蟹"
    assert pattern("{amendment}").search(f"不是虾，是蟹{'哈' * 80}{'嗯' * 20}") is None


def test_a_language_that_is_also_the_speech_of_a_place():
    languages = pattern(kind("language").shape)
    assert languages.fullmatch("普通话和广东话")
    assert languages.fullmatch("广东话" * 60 + "!") is None
