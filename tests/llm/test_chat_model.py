import base64
import json
import logging
import socket
import subprocess
import sys
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from kgmem import InputError, ModelError
from kgmem.llm import ChatModel, RefusedError, TooLongError
from tests.llm.scripted import DECLINED, FILTERED, OVER_OUTPUT, Reply, ScriptedServer, choice, failure, refusal

SCHEMA = {"type": "object", "properties": {"colour": {"type": "string"}}}


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("time.sleep", waited.append)
    return waited


def formats(server):
    return [request.json.get("response_format", {}).get("type") for request in server.requests]


def test_a_request_carries_the_model_the_key_and_both_prompts():
    with ScriptedServer("Teal.") as server:
        assert server.model(api_key=" sk-123\n").complete("Be brief.", "什么颜色？") == "Teal."
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == "Bearer sk-123"
    assert (request.json["model"], request.system, request.user) == ("scripted", "Be brief.", "什么颜色？")
    assert "response_format" not in request.json


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        ("/", "/v1/chat/completions"),
        ("/chat/completions", "/v1/chat/completions"),
        ("?api-version=3", "/v1/chat/completions?api-version=3"),
    ],
)
def test_the_url_may_be_the_base_or_the_route(ending, path):
    with ScriptedServer("ok") as server:
        ChatModel(server.url + ending, "m").complete("", "hi")
    assert server.requests[0].path == path


def test_a_schema_binds_the_reply():
    with ScriptedServer("{}") as server:
        server.model().complete("Be brief.", "hi", SCHEMA)
    assert server.requests[0].json["response_format"]["json_schema"]["schema"] == SCHEMA


@pytest.mark.parametrize("status", [400, 422, 500])
def test_a_refused_schema_moves_into_the_prompt_and_stays_there(status):
    def picky(request):
        return refusal(status, "unknown response_format") if "response_format" in request.json else "{}"

    with ScriptedServer(picky) as server:
        model = server.model()
        assert [model.complete("Be brief.", "hi", SCHEMA) for _ in range(2)] == ["{}", "{}"]
    assert formats(server) == ["json_schema", "json_object", None, None]
    assert '"colour"' in server.requests[-1].system


def test_a_refusal_that_nothing_cures_does_not_cost_later_calls_their_schema():
    with ScriptedServer(*[refusal(400)] * 3, "{}") as server:
        model = server.model()
        with pytest.raises(ModelError, match="HTTP 400"):
            model.complete("", "hi", SCHEMA)
        model.complete("", "hi", SCHEMA)
    assert formats(server)[-1] == "json_schema"


def test_parameters_that_reasoning_models_refuse_are_given_up():
    def reasoning(request):
        if "max_tokens" in request.json:
            return refusal(400, "Use 'max_completion_tokens' instead.")
        return refusal(400, "'temperature' must be 1") if "temperature" in request.json else "{}"

    with ScriptedServer(reasoning) as server:
        assert server.model(max_tokens=99).complete("", "hi", SCHEMA) == "{}"
    assert server.requests[-1].json["max_completion_tokens"] == 99
    assert formats(server) == ["json_schema"] * 3


def test_retry_after_is_honoured_in_seconds_and_as_a_date(waits):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    script = refusal(429, Retry_After="7"), refusal(503, Retry_After=later), refusal(503, Retry_After="soon")
    with ScriptedServer(*script, "ok") as server:
        assert server.model().complete("", "hi") == "ok"
    assert waits[0] == 7
    assert 20 < waits[1] <= 50
    assert 1.5 <= waits[2] <= 2


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (refusal(429, "Limit 15000, Used 11972. Please try again in 5.289s. Visit the docs."), 5.289),
        (refusal(429, "Please try again in 20ms."), 0.02),
        (refusal(429, "Too many tokens this minute. Please retry after 45 seconds."), 45),
        (refusal(429, "Try again in 1 minute."), 60),
        (Reply(status=429, body=json.dumps([{"error": {"details": [{"retryDelay": "31s"}]}}])), 31),
        (refusal(429, "Please retry after 45 seconds.", Retry_After="3"), 3),
    ],
)
def test_a_wait_in_a_rate_limits_body_is_honoured(reply, seconds, waits):
    with ScriptedServer(reply, "ok") as server:
        assert server.model().complete("", "hi") == "ok"
    assert waits == [pytest.approx(seconds)]


def test_retries_are_bounded_and_back_off(waits):
    with ScriptedServer(refusal(502)) as server, pytest.raises(ModelError, match="HTTP 502"):
        server.model(retries=3).complete("", "hi")
    assert len(server.requests) == 4
    assert len(waits) == 3
    assert waits == sorted(waits)


def test_a_lost_connection_is_tried_again(waits):
    with ScriptedServer(Reply(hang_up=True), "ok") as server:
        assert server.model().complete("", "hi") == "ok"


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (refusal(401), "KGMEM_LLM_KEY"),
        (refusal(404), "model's name"),
        (refusal(429, "insufficient_quota"), "quota"),
        (refusal(429, Retry_After="3600"), "3,600 s"),
        (refusal(429, "Please try again in 1h2m3s."), "3,723 s"),
        (failure(404, code="DeploymentNotFound"), r"HTTP 404 \(DeploymentNotFound\) for"),
        (failure(401, code=None, type="authentication_error"), r"HTTP 401 \(authentication_error\)"),
        (Reply(status=403, body='[{"error": {"code": 403, "status": "PERMISSION_DENIED"}}]'), "PERMISSION_DENIED"),
        (failure(401, code="sk-plover1", type="I take Zorvalin"), "HTTP 401 for"),
        (failure(200, code="upstream_error"), "upstream_error"),
        (refusal(307, Location="/elsewhere"), "Redirects are not followed"),
        (Reply(body="<html>Welcome</html>"), "did not answer with a chat completion"),
        (Reply(body='{"choices": []}'), "did not answer with a chat completion"),
        (Reply(body="[" * 100_000), "did not answer with a chat completion"),
        (Reply(body=" " * 9_000_000), "bytes"),
        (Reply(None), "empty reply"),
        (Reply("<think>Perhaps teal"), "empty reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lasting_failure_is_named_at_once(reply, complaint):
    with ScriptedServer(reply) as server, pytest.raises(ModelError, match=complaint):
        server.model().complete("", "hi")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (FILTERED, r"HTTP 400 \(content_filter\)"),
        (failure(400, code="invalid_prompt", type="invalid_request_error"), "invalid_prompt"),
        (refusal(400, "Content Exists Risk"), "HTTP 400"),
        (DECLINED, "refusal"),
        (Reply("Half a", finish_reason="content_filter"), "content_filter"),
        (choice(finish_reason="content_filter: PROHIBITED_CONTENT"), "content_filter"),
    ],
)
def test_a_filtered_or_refused_prompt_is_sent_once_and_named_by_its_code(reply, code):
    with ScriptedServer(reply) as server, pytest.raises(RefusedError, match=code) as caught:
        server.model().complete("", "hi", SCHEMA)
    assert len(server.requests) == 1
    assert "Zorvalin" not in str(caught.value)


@pytest.mark.parametrize(
    "reply",
    [Reply('{"a', finish_reason="length"), refusal(400, "maximum context length is 8192"), refusal(413), OVER_OUTPUT],
)
def test_too_much_text_has_an_error_of_its_own(reply):
    with ScriptedServer(reply) as server, pytest.raises(TooLongError):
        server.model().complete("", "hi", SCHEMA)
    assert len(server.requests) == 1


@pytest.mark.parametrize("reply", [Reply(stall=True), Reply(drip=True)])
def test_a_server_that_never_finishes_times_out(reply):
    with ScriptedServer(reply) as server, pytest.raises(ModelError, match=r"within 0\.3 s"):
        server.model(timeout=0.3, retries=0).complete("", "hi")


def test_a_server_that_is_down_is_named(waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"Cannot reach the LLM at {host}"):
            ChatModel(f"http://{host}/v1", "m").complete("", "hi")


def test_errors_and_logs_show_no_key_password_or_text(caplog):
    caplog.set_level(logging.DEBUG)
    key, password, text = "sk-plover", "hunter/2", "I take Zorvalin"
    with ScriptedServer(refusal(400, f"bad key {key} for: {text}")) as server:
        model = ChatModel(server.url.replace("//", "//ada:hunter%2F2@"), "m", key)
        with pytest.raises(ModelError) as caught:
            model.complete("", text)
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text + repr(model)
    assert not any(secret in shown for secret in (key, "hunter", "Zorvalin"))
    assert base64.b64encode(f"ada:{password}".encode()).decode() in server.requests[0].headers["Authorization"]


def test_a_proxy_is_not_sent_what_is_meant_for_this_machine(monkeypatch):
    with ScriptedServer("proxy") as proxy, ScriptedServer("model") as server:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert server.model().complete("", "hi") == "model"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>\nHmm {1}.\n</think>\nTeal.", "Teal."),
        ("Hmm.</think>Teal.", "Teal."),
        ('{"quote": "a </think> tag"}', '{"quote": "a </think> tag"}'),
        ([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Teal."}], "Teal."),
    ],
)
def test_thoughts_are_left_out(content, text):
    with ScriptedServer(Reply(content)) as server:
        assert server.model().complete("", "hi") == text


@pytest.mark.parametrize(
    "options",
    [
        {"url": "localhost:11434"},
        {"url": "http://localhost:port/v1"},
        {"url": None},
        {"model": ""},
        {"api_key": "sk-plover\nX: y"},
        {"timeout": 0},
        {"retries": -1},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError) as caught:
        ChatModel(**{"url": "http://localhost/v1", "model": "m", **options})
    assert "plover" not in str(caught.value)


def test_the_environment_names_a_model_or_none(monkeypatch):
    assert ChatModel.from_environment() is None
    with ScriptedServer("ok") as server:
        monkeypatch.setenv("KGMEM_LLM_URL", server.url)
        with pytest.raises(InputError, match="Set both"):
            ChatModel.from_environment()
        monkeypatch.setenv("KGMEM_LLM_MODEL", "small")
        monkeypatch.setenv("KGMEM_LLM_KEY", "sk-123")
        monkeypatch.setenv("KGMEM_LLM_MAX_TOKENS", "lots")
        with pytest.raises(InputError, match="KGMEM_LLM_MAX_TOKENS is 'lots'"):
            ChatModel.from_environment()
        monkeypatch.setenv("KGMEM_LLM_MAX_TOKENS", "512")
        ChatModel.from_environment().complete("", "hi")
    assert server.requests[0].json["max_tokens"] == 512
    assert server.requests[0].json["model"] == "small"
    assert server.requests[0].headers["Authorization"] == "Bearer sk-123"


def test_httpx_is_imported_only_for_a_call():
    check = "import sys, kgmem.llm; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
