import base64
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load, save
from typer.testing import CliRunner

from kgmem import InputError, Memory, ModelError, StoreError
from kgmem.interfaces.cli import app
from kgmem.model import Entry
from kgmem.query import Query
from kgmem.retrieve import training, weights
from kgmem.retrieve.features import graph_of
from kgmem.retrieve.gnn import Gnn
from kgmem.retrieve.network import SHIPPED, Network, inputs, shipped
from kgmem.retrieve.rule_scorer import rule_scores
from kgmem.retrieve.search import subgraph_for
from kgmem.store.protocol import SHARED
from kgmem.time.instants import now

ADA = {"user_id": "ada"}
THINGS = """kettle ladder bicycle piano tent printer sofa mirror drill oven kayak lamp fence router boiler
camera heater blender mattress scooter freezer guitar helmet shed toaster wardrobe carpet aquarium telescope
hammock stroller projector""".split()  # noqa: SIM905


def _with_a_taste_for_replies(memory):
    """A user who always wants the assistant's reply, which the shipped weights put second."""
    for number, thing in enumerate(THINGS):
        said = {"id": f"said-{thing}", "content": f"My {thing} is broken."}
        reply = {"id": f"reply-{thing}", "role": "assistant", "content": "A repair shop can fix that."}
        memory.add([said, reply], session_id=thing, at=f"2024-01-01T{number % 24:02}:00", extract=False, **ADA)
    for thing in THINGS[1:]:
        memory.feedback(f"my {thing}", useful=[f"reply-{thing}"], useless=[f"said-{thing}"], **ADA)


def _lead_of_the_reply(memory):
    scores = {hit.id: hit.score for hit in memory.search(f"my {THINGS[0]}", k=64, **ADA)}
    return scores[f"reply-{THINGS[0]}"] - scores[f"said-{THINGS[0]}"]


def test_numpy_runs_the_network_as_pytorch_geometric_does(memory):
    memory.add(["I live in Leeds.", {"role": "assistant", "content": "Since when?"}, "Ages."], at="2023-01-01", **ADA)
    memory.add(["I moved to Porto.", "My sister Wren lives in Porto."], at="2024-01-01", **ADA)
    with memory._engine.working_set("ada") as working_set:
        query = Query.read("Where do I live?", working_set.settings.moment(None), working_set.settings)
        graph = graph_of(subgraph_for(memory._engine, working_set, query))
    model, rules = Gnn(shipped().width).eval(), rule_scores(graph)
    model.load(shipped())
    expected = model(*map(torch.from_numpy, (inputs(graph, rules), graph.edges, graph.kinds))).detach().numpy()
    assert len(set(graph.edges[2])) >= 8
    assert expected.std() > 0.05
    np.testing.assert_allclose(shipped().corrections(graph, rules), expected, atol=1e-4)
    assert SHIPPED.stat().st_size < 1_000_000


def test_weights_are_read_by_the_names_of_their_inputs():
    tensors = load(SHIPPED.read_bytes())
    names = json.loads(tensors["names"].tobytes())

    def with_inputs(given, columns):
        renamed = np.frombuffer(json.dumps({**names, "inputs": given}).encode(), dtype=np.uint8)
        return save({**tensors, "names": renamed, "read.weight": tensors["read.weight"][:, columns].copy()})

    older = Network.from_bytes(with_inputs(names["inputs"][:0:-1], slice(None, 0, -1))).tensors["read.weight"]
    assert not older[:, 0].any()
    np.testing.assert_array_equal(older[:, 1:], shipped().tensors["read.weight"][:, 1:])
    for data in (with_inputs(["from the future", *names["inputs"][1:]], slice(None)), b"rubbish"):
        with pytest.raises(ModelError, match="roll-back"):
            Network.from_bytes(data)


def test_weights_that_the_first_release_stored_still_score_and_train(memory):
    stored = base64.b64encode((Path(__file__).parents[1] / "formats" / "v1" / "scorer.safetensors").read_bytes())
    with memory._engine.store.write(SHARED) as writer:
        writer.put([Entry(id="scorer:1", value={"safetensors": stored.decode()}, recorded_at=now())])
    _with_a_taste_for_replies(memory)
    hits = memory.search("my kettle", **ADA)
    assert hits[0].id == "said-kettle"
    assert all(0 < abs(hit.signals["network"]) < 4 for hit in hits)
    assert "My kettle is broken." in memory.context("my kettle", **ADA).text
    assert memory.train().version == 2


def test_feedback_moves_a_hit_at_once_for_like_queries_only(any_memory):
    for text in ("The blue boat leaks.", "The red boat is for sale.", "The boat club meets on the quay."):
        any_memory.add(text, session_id=text, at="2024-01-01", extract=False, **ADA)
    first, _, last = any_memory.search("boat news", **ADA)
    any_memory.feedback("boat news", useful=[last.id], useless=[first.id], **ADA)
    after = any_memory.search("any boat news?", **ADA)
    assert (after[0].id, after[-1].id) == (last.id, first.id)
    assert not any("feedback" in hit.signals for hit in any_memory.search("leaking roof", **ADA))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "ids of hits"),
        ({"useful": ["m1"], "useless": ["m1"]}, "both"),
        ({"useful": ["m1", "nothing"]}, "no memory with the id 'nothing'"),
        ({"useful": ["m1"], "user_id": "bo"}, "no memory with the id 'm1'"),
        ({"useful": ["m1"], "at": "soon"}, "at"),
    ],
)
def test_bad_feedback_is_refused_whole(memory, options, named):
    memory.add({"id": "m1", "content": "The boat leaks."}, extract=False, **ADA)
    with pytest.raises(InputError, match=named):
        memory.feedback("boat", **{**ADA, **options})
    assert "feedback" not in memory.search("boat", **ADA)[0].signals
    assert memory.users() == ["ada"]


def test_training_generalises_reaches_other_workers_and_rolls_back(store_url):
    with Memory(store_url) as memory, Memory(store_url) as worker:
        _with_a_taste_for_replies(memory)
        before = _lead_of_the_reply(worker)
        report = memory.train()
        assert (report.adopted, report.version, report.learned_from + report.held_aside) == (True, 1, 31)
        assert report.after > report.before
        assert before < 0 < _lead_of_the_reply(worker)
        assert memory.roll_back_training() == 0
        assert _lead_of_the_reply(worker) == before
        with pytest.raises(InputError, match="no training to roll back"):
            memory.roll_back_training()


def test_weights_that_lose_on_the_feedback_held_aside_are_dropped(memory, monkeypatch):
    _with_a_taste_for_replies(memory)
    # Learning for no time at all leaves weights that cannot win.
    monkeypatch.setattr(training, "_RATE", 0.0)
    report = memory.train(**ADA)
    assert (report.adopted, report.version, report.after) == (False, 0, report.before)
    assert weights.version(memory._engine.shared().entries) == 0


def test_of_two_trainings_at_once_the_later_is_refused(memory):
    weights.adopt(memory._engine, shipped(), replacing=0)
    with pytest.raises(StoreError, match="Train again"):
        weights.adopt(memory._engine, shipped(), replacing=0)


def test_the_commands(tmp_path):
    url = ["--url", str(tmp_path / "memory.db")]
    with Memory(url[1]) as memory:
        memory.add({"id": "m1", "content": "The boat leaks."}, extract=False, **ADA)
        weights.adopt(memory._engine, shipped(), replacing=0)
    run = CliRunner().invoke
    assert "1 useful" in run(app, ["feedback", "boat", "-u", "ada", "--useful", "m1", *url]).output
    report = json.loads(run(app, ["train", "--json", *url]).output)
    assert (report["adopted"], report["version"]) == (False, 1)
    assert "there are 1" in report["reason"]
    assert "shipped weights" in run(app, ["train", "--roll-back", *url]).output
