from itertools import count

from prometheus_client.parser import text_string_to_metric_families

from kgmem import StoreError
from kgmem.interfaces.server import metrics


def scraped(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_latency_and_sizes_are_given_without_any_id_or_text(client, memory):
    memory.add(["Zorvalin is mine.", "So is the boat."], user_id="Zorvalin", extract=False)
    memory.remember("user", "owns", "Zorvalin", user_id="ada")
    for path in ("/v1/facts?user_id=Zorvalin", "/v1/facts?user_id=ada", "/v1/facts", "/Zorvalin", "/panel/Zorvalin"):
        client.get(path)
    samples = scraped(client)
    assert {key[1:]: value for key, value in samples.items() if key[0] == "kgmem_request_duration_seconds_count"} == {
        ("/v1/facts", "200"): 2,
        ("/v1/facts", "400"): 1,
        ("-", "404"): 1,
        ("/panel/{name}", "404"): 1,
    }
    assert [samples[f"kgmem_{name}",] for name in ("users", "messages", "facts", "pending_messages")] == [2, 2, 1, 2]
    assert "Zorvalin" not in client.get("/metrics").text


def test_a_store_that_is_slow_to_count_is_counted_seldom(client, memory, monkeypatch):
    # Each look at the clock takes a second, and so does a count.
    monkeypatch.setattr(metrics, "monotonic", count().__next__)
    monkeypatch.setattr(metrics, "_KEPT_FOR", 5)
    assert scraped(client)["kgmem_users",] == 0
    memory.set_block("human", "A note.", user_id="ada")
    assert [scraped(client)["kgmem_users",] for _ in range(4)] == [0, 0, 0, 1]


def test_a_store_that_is_down_leaves_the_latencies(client, memory, monkeypatch):
    def sizes():
        raise StoreError("The disk is gone.")

    client.get("/health")
    with monkeypatch.context() as fault:
        fault.setattr(memory._engine.store, "sizes", sizes)
        samples = scraped(client)
    assert samples["kgmem_store_up",] == 0 and ("kgmem_users",) not in samples
    assert samples["kgmem_request_duration_seconds_count", "/health", "200"] == 1
    assert scraped(client)["kgmem_store_up",] == 1
