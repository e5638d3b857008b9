"""Finds the product's regular expressions, and lists those that a generated text makes slow."""

import ast
import importlib
import pkgutil
import re
import signal
import sys
import time
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from re import _compiler, _parser
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import kgmem
from kgmem.extract.chinese import patterns as chinese
from kgmem.extract.english.vocabulary import expression
from kgmem.lang import DEFAULT
from kgmem.lang.chinese.times.scanner import compiled
from kgmem.lang.english.times import words

ROOT = Path(kgmem.__file__).parents[1]
DIALECTS: dict[str, Callable[[str], re.Pattern[str]]] = {
    "extractors/chinese": lambda source: chinese.pattern(chinese.any_of(source)),
    "kgmem/extract/chinese": chinese.pattern,
    "extractors/english": expression,
    "kgmem/lang/chinese/times": compiled,
    "kgmem/lang/english/times": words.pattern,
    "kgmem/lang/english/queries": lambda source: re.compile(DEFAULT.whole_words(source)),
}
"""By path, what compiles the strings that are written there."""
BOUNDS = {
    r"extract(ors)?/chinese": 60,
    r"extract(ors)?/english|extract/reader": 600,
    r"queries\.toml|browsing\.py|neo4j/(statements|local)": 2_000,
}
"""By path, the longest clause, sentence, query or file of kgmem's own that its patterns are made for."""
LENGTH, FACTOR = 2_000, 4
NOTICEABLE, SLOW = 0.0003, 0.1
LETTERS = "aA1 \n.-的"


class Attack(NamedTuple):
    start: str
    piece: str
    end: str = ""

    def seconds(self, call: Callable[[str], object], length: int) -> float:
        text, began = f"{self.start}{self.piece * (length // len(self.piece))}{self.end}\0", time.process_time()
        with suppress(TimeoutError):
            signal.setitimer(signal.ITIMER_VIRTUAL, 2 * SLOW)
            call(text)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.process_time() - began

    def slows(self, call: Callable[[str], object], bound: int | None) -> bool:
        """Whether the call is slow at its bound or, without one, takes more than linear time."""
        if bound:
            return self.seconds(call, bound) > SLOW
        short = self.seconds(call, LENGTH)
        return short > NOTICEABLE and self.seconds(call, FACTOR * LENGTH) > min(2 * FACTOR * short, SLOW)


class Finder:
    """Imports every module and reads every TOML file, and notes each pattern with its place."""

    def __init__(self) -> None:
        self.found: dict[re.Pattern[str], str] = {}
        self.calls: dict[str, bool] = {}
        """By place, whether a pattern of that call of `re` was seen."""
        with patch("re._compile", partial(self._record, re._compile)), warnings.catch_warnings(action="ignore"):
            for module in pkgutil.walk_packages(kgmem.__path__, "kgmem."):
                if module.name != "kgmem.__main__":
                    self._read_module(importlib.import_module(module.name))
            for path in [*ROOT.glob("extractors/**/*.toml"), *ROOT.glob("kgmem/**/*.toml")]:
                for key, source in _strings(tomllib.loads(path.read_text(encoding="utf-8"))):
                    self._try(source, f"{path.relative_to(ROOT)}:{key}")

    def _record(self, compile_: Callable[..., re.Pattern[str]], *arguments: Any) -> re.Pattern[str]:
        caller, pattern = sys._getframe(2), compile_(*arguments)
        if caller.f_globals["__name__"].startswith("kgmem."):
            place = f"{Path(caller.f_code.co_filename).relative_to(ROOT)}:{caller.f_lineno}"
            self.found.setdefault(pattern, place)
            self.calls[place] = True
        return pattern

    def _read_module(self, module: ModuleType) -> None:
        path = Path(module.__file__)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef) and re.search(r"re\.Pattern|\[Rule\]", ast.unparse(node.returns)):
                if not node.args.args:
                    getattr(module, node.name)()
            elif isinstance(node, ast.Call):
                self._read_call(node, module, f"{path.relative_to(ROOT)}:{node.lineno}")

    def _read_call(self, call: ast.Call, module: ModuleType, place: str) -> None:
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if re.match(r"re\.(?!escape)", ast.unparse(call.func)):
            source, *rest = (_value(argument, module) for argument in arguments)
            if source and not self.calls.get(place):
                self.found[re.compile(source, sum(flag for flag in rest if isinstance(flag, re.RegexFlag)))] = place
            self.calls[place] = self.calls.get(place) or bool(source)
        elif place.startswith(tuple(DIALECTS)):
            for argument in arguments:
                self._try(_value(argument, module), place)

    def _try(self, source: object, place: str) -> None:
        """Takes a string that has a loop and compiles. `_rules` has compiled the Chinese ones with slots."""
        plain = partial(re.compile, flags=re.VERBOSE if "cues.toml" in place else 0)
        dialect = next((each for folder, each in DIALECTS.items() if place.startswith(folder)), plain)
        if isinstance(source, str) and re.search(r"[*+]|,}", source) and not re.search(r"<[-\w,]*:\w+>", source):
            with suppress(re.error, KeyError):
                self.found[dialect(source)] = place


def attacks(nodes: Any, before: str = "") -> Iterator[Attack]:
    """For each loop, texts that spin it, and texts that lead to it again and again."""
    for at, (kind, value) in enumerate(nodes):
        if kind.name.endswith("_REPEAT") and value[1] == _parser.MAXREPEAT:
            after = _samples(nodes[at + 1 :])[0]
            for piece in filter(None, _samples(value[2])):
                yield from (Attack(before, piece), Attack("", before + piece), Attack("", f"{before}{piece} ", after))
        for inner in _inside(kind.name, value):
            yield from attacks(inner, before)
        before += _samples([(kind, value)])[0]


def _inside(kind: str, value: Any) -> list[Any]:
    if kind.endswith("_REPEAT") or kind in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
        return [value[-1]]
    return value[1] if kind == "BRANCH" else [value] if kind == "ATOMIC_GROUP" else []


def _samples(nodes: Any) -> list[str]:
    """A few short texts that the nodes match, look-arounds aside."""
    texts = [""]
    for kind, value in nodes:
        times = value[0] if kind.name.endswith("_REPEAT") else not kind.name.startswith("ASSERT")
        if kind.name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            own = _characters(kind, tuple(value) if kind.name == "IN" else value)
        else:
            own = [text * times for inner in _inside(kind.name, value)[: 4 * times] for text in _samples(inner)]
        if own:
            texts = [*(text + own[0] for text in texts), *(texts[0] + each for each in own[1:])][: len(LETTERS)]
    return texts


@cache
def _characters(kind: Any, value: Any) -> list[str]:
    """Some that a literal or a class matches."""
    if kind.name == "LITERAL":
        return [chr(value)]
    listed = (code for part, code in value if part.name == "LITERAL") if kind.name == "IN" else ()
    firsts = (codes[0] for part, codes in value if part.name == "RANGE") if kind.name == "IN" else ()
    matcher = _compiler.compile(_parser.SubPattern(_parser.State(), [(kind, value)]))
    return list(filter(matcher.match, dict.fromkeys([*LETTERS, *map(chr, (*listed, *firsts))])))


def _value(node: ast.expr, module: ModuleType) -> Any:
    """The value of a string, a constant or a flag. None if it needs a function's own names."""
    with suppress(NameError, AttributeError):
        is_plain = isinstance(node, ast.Constant | ast.JoinedStr | ast.Name | ast.Attribute | ast.BinOp)
        return eval(ast.unparse(node), vars(module)) if is_plain else None


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from [(key, name), *_strings(item, name)]


def _is_anchored(place: str) -> bool:
    """Whether the source shows that the pattern is only ever matched, and never searched for."""
    file, _, number = place.partition(":")
    if not file.endswith(".py"):
        return False
    source = (ROOT / file).read_text(encoding="utf-8")
    line = source.splitlines()[int(number) - 1]
    name = re.match(r"(\w+) = re\.compile", line)
    methods = re.findall(rf"\b{name[1]}\.(\w+)", source) if name else re.findall(r"\bre\.(\w+)\(", line)
    return bool(methods) and {"match", "fullmatch"}.issuperset(methods)


def _interrupt(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    signal.signal(signal.SIGVTALRM, _interrupt)
    finder = Finder()
    unseen = ", ".join(place for place, seen in finder.calls.items() if not seen)
    print(f"{len(finder.found)} patterns. These calls are given theirs at run time: {unseen}")
    for pattern, place in sorted(finder.found.items(), key=lambda item: item[1]):
        call = pattern.fullmatch if _is_anchored(place) else pattern.findall
        bound = next((length for paths, length in BOUNDS.items() if re.search(paths, place)), None)
        for attack in dict.fromkeys(attacks(_parser.parse(pattern.pattern, pattern.flags))):
            # Twice, since a machine's noise can pass for growth.
            if attack.slows(call, bound) and attack.slows(call, bound):
                fault = f"is slow at {bound} characters" if bound else "is superlinear"
                print(f"{place} {pattern.pattern[:40]!r} {fault}: {attack}", flush=True)
                break


if __name__ == "__main__":
    main()
