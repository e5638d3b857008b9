"""A client for any OpenAI-compatible chat endpoint. kgmem calls none unless it is given one."""

import json
import math
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import unquote, urlsplit

import tenacity

from kgmem.errors import InputError, ModelError
from kgmem.limits import checked_id
from kgmem.time.instants import now

if TYPE_CHECKING:
    import httpx

Schema = Mapping[str, Any]

_ROUTE = "/chat/completions"
_REPLY_BYTES = 8_000_000
_CONNECT_SECONDS = 10.0
_LONGEST_WAIT = 60.0
_BACK_OFF = tenacity.wait_exponential(multiplier=0.375, max=_LONGEST_WAIT) + tenacity.wait_random(0, 0.125)
_PASSING = (408, 409, 429, 500, 502, 503, 504, 529)
_OVER_CONTEXT = re.compile(r"context.(length|size|window)|prompt is too long|too many tokens", re.IGNORECASE)
_OVER_OUTPUT = "output limit was reached"
_FILTERED = re.compile(
    r"content.?(filter|policy|exists risk)|invalid_prompt|data.?inspection.?failed|was flagged", re.IGNORECASE
)
_CODE = re.compile(r"[A-Za-z][A-Za-z_.]{1,63}|[0-9]{1,6}")
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|milli|[hms])[a-z]* ?")
_ASKS_TO_WAIT = re.compile(rf'(?:(?:retry|try again) (?:after|in) |"retrydelay": ?")((?:{_DURATION.pattern})+)')
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_ABOUT_FORMAT = re.compile(r"response.format|json.schema|json_object|grammar", re.IGNORECASE)
_THOUGHTS = re.compile(r"\A(?:.*?</(?:think|thinking|reasoning)>|\s*<think>.*)", re.DOTALL | re.IGNORECASE)
_ADVICE = {
    401: "Check the key (api_key or KGMEM_LLM_KEY).",
    403: "Check that the key (api_key or KGMEM_LLM_KEY) may use this model.",
    404: "Check the model's name, and that the URL ends as the server's docs say, usually in /v1.",
    429: "Check the account's rate limit and quota, and try later.",
}


class PromptError(ModelError):
    """The endpoint works, but gave no reply to this prompt. Another may succeed."""


class TooLongError(PromptError):
    """The prompt did not fit the model's context, or the reply was cut short. Less input may succeed."""


class RefusedError(PromptError):
    """The provider's filter stopped the prompt or the reply, or the model declined."""


@dataclass(frozen=True, slots=True)
class _Dialect:
    """The optional request parameters. When the server refuses one, `after` gives a simpler set to retry with."""

    output: Literal["json_schema", "json_object", "text"] = "json_schema"
    length_field: str = "max_tokens"
    temperature: bool = True

    def after(self, refusal: "_Response", with_schema: bool) -> Self | None:
        about_format = bool(_ABOUT_FORMAT.search(refusal.body))
        if refusal.status not in (400, 422) and not (refusal.status in (500, 501) and about_format):
            return None
        if self.length_field == "max_tokens" and "max_completion_tokens" in refusal.body:
            return replace(self, length_field="max_completion_tokens")
        if self.temperature and "temperature" in refusal.body and not about_format:
            return replace(self, temperature=False)
        if with_schema and self.output != "text":
            return replace(self, output="json_object" if self.output == "json_schema" else "text")
        return None


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    body: str
    """A server's complaint may quote the key or the prompt, so it is searched and never shown."""
    retry_after: float | None

    @property
    def summary(self) -> str:
        """The status and the provider's error code, if that is a plain identifier: "HTTP 400 (content_filter)"."""
        try:
            sent = json.loads(self.body)
            sent = sent[0] if isinstance(sent, list) else sent
            error = sent["error"] if isinstance(sent.get("error"), dict) else sent
        except (ValueError, LookupError, AttributeError, RecursionError):
            error = {}
        given = (str(error.get(field) or "") for field in ("code", "status", "type"))
        code = next((each for each in given if _CODE.fullmatch(each) and each != str(self.status)), None)
        return f"HTTP {self.status} ({code})" if code else f"HTTP {self.status}"

    @property
    def is_over_context(self) -> bool:
        # A rate limit may speak of too many tokens, and means those of a minute.
        return self.status == 413 or (self.status != 429 and bool(_OVER_CONTEXT.search(self.body)))


class ChatModel:
    """One model at one endpoint. Threads may share it.

    Args:
        url: The endpoint's base, such as "http://localhost:11434/v1".
        model: The model's name there.
        api_key: Sent as a bearer token.
        timeout: The seconds that one attempt may take.
        retries: How often to try again after a timeout, a lost connection, a rate limit or a server error.
        max_tokens: The most that a reply may hold, a reasoning model's thoughts included.
    """

    def __init__(
        self,
        url: str,
        model: str,
        api_key: str | None = None,
        *,
        timeout: float = 120.0,
        retries: int = 3,
        max_tokens: int = 4096,
    ) -> None:
        self._url, self._host, self._login = _read_url(url)
        self.model = checked_id(model, "model")
        if api_key is not None and not (isinstance(api_key, str) and re.fullmatch(r"\s*+[!-~]*\s*", api_key)):
            raise InputError("The LLM's key must be a string of ASCII with no spaces. Copy it again.")
        if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
            raise InputError("timeout must be a number of seconds above 0.")
        if type(retries) is not int or type(max_tokens) is not int or retries < 0 or max_tokens < 1:
            raise InputError("retries must be a whole number from 0, and max_tokens one from 1.")
        key = (api_key or "").strip()
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._timeout, self._retries, self._max_tokens = timeout, retries, max_tokens
        self._dialect = _Dialect()

    @classmethod
    def from_environment(cls) -> Self | None:
        """The model that KGMEM_LLM_URL, _MODEL, _KEY, _TIMEOUT and _MAX_TOKENS describe, if any."""
        url, model = (os.environ.get(name, "").strip() for name in ("KGMEM_LLM_URL", "KGMEM_LLM_MODEL"))
        if not url and not model:
            return None
        if not url or not model:
            raise InputError("Only one of KGMEM_LLM_URL and KGMEM_LLM_MODEL is set. Set both, or neither.")
        limits = {}
        for option in ("timeout", "max_tokens"):
            variable = f"KGMEM_LLM_{option.upper()}"
            if value := os.environ.get(variable, "").strip():
                if not re.fullmatch("[1-9][0-9]{0,8}", value):
                    raise InputError(f"{variable} is {value[:20]!r}. Set it to a whole number above 0.")
                limits[option] = int(value)
        return cls(url, model, os.environ.get("KGMEM_LLM_KEY"), **limits)

    def __repr__(self) -> str:
        return f"ChatModel({self.model!r} at {self._host})"

    def complete(self, system: str, user: str, schema: Schema | None = None) -> str:
        """The model's reply, without its reasoning block. A JSON `schema` constrains it where the server allows.

        Raises:
            ModelError: No whole reply came. It is a `PromptError` if the cause lies in this prompt.
        """
        dialect = self._dialect
        while True:
            response = self._send(self._request(system, user, schema, dialect))
            if response.status == 200:
                # Saved only after a success, since a refusal that no fallback fixed may have another cause.
                self._dialect = dialect
                return self._reply(response)
            if response.status in (400, 403, 422) and _FILTERED.search(response.body):
                raise self._declined(response.summary)
            if _OVER_OUTPUT in response.body:
                raise self._cut_short()
            if response.is_over_context:
                raise TooLongError(
                    f"The prompt does not fit the context of {self.model!r} at {self._host}. "
                    "Give the server a larger context, or lower max_tokens."
                )
            plainer = dialect.after(response, schema is not None)
            if plainer is None:
                raise self._failed(response)
            dialect = plainer

    def _request(self, system: str, user: str, schema: Schema | None, dialect: _Dialect) -> bytes:
        request: dict[str, Any] = {"model": self.model, dialect.length_field: self._max_tokens}
        if dialect.temperature:
            request["temperature"] = 0
        if schema is not None and dialect.output == "json_schema":
            described = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema is not None:
            system += f"\n\nReply with one JSON value that is valid under this schema:\n{json.dumps(schema)}"
            if dialect.output == "json_object":
                request["response_format"] = {"type": "json_object"}
        request["messages"] = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        return json.dumps(request).encode()

    def _send(self, request: bytes) -> _Response:
        """Posts the request, with retries. Returns the first response that is not worth retrying, or the last."""
        import httpx

        lost = (httpx.HTTPError, httpx.InvalidURL, TimeoutError)
        # A proxy set for the internet must not be sent what is meant for this machine.
        local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
        timeout = httpx.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS))
        retrying = tenacity.Retrying(
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_wait,
            retry=tenacity.retry_if_exception_type(lost) | tenacity.retry_if_result(_may_pass),
            retry_error_callback=lambda last: last.outcome and last.outcome.result(),
        )
        with httpx.Client(headers=self._headers, auth=self._login, timeout=timeout, trust_env=not local) as client:
            try:
                return retrying(self._attempt, client, request)
            except lost as error:
                raise self._unreachable(error) from None

    def _attempt(self, client: "httpx.Client", request: bytes) -> _Response:
        # httpx times each read, so a server that drips bytes would never time out.
        deadline, body = time.monotonic() + self._timeout, bytearray()
        with client.stream("POST", self._url, content=request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _REPLY_BYTES:
                    raise ModelError(f"{self._host} sent over {_REPLY_BYTES:,} bytes. Check the LLM's URL.")
        text, wait = body.decode(errors="replace"), _seconds(response.headers.get("Retry-After"))
        if wait is None and response.status_code == 429:
            wait = _seconds_in(text)
        return _Response(response.status_code, text, wait)

    def _reply(self, response: _Response) -> str:
        try:
            choice = json.loads(response.body)["choices"][0]
            reason = choice.get("finish_reason") or ""
            # A reply that was filtered may have no message at all.
            if reason.startswith("content_filter"):
                raise self._declined("content_filter")
            if reason == "refusal" or choice["message"].get("refusal"):
                raise self._declined("refusal")
            content = choice["message"].get("content") or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(
                f"{self._host} did not answer with a chat completion: {response.summary}. Check that the URL is an "
                "OpenAI-compatible base, which usually ends in /v1."
            ) from None
        if reason == "length":
            raise self._cut_short()
        if text := _without_thoughts(text).strip():
            return text
        raise PromptError(f"{self.model!r} gave an empty reply. Try again or use another model.")

    def _cut_short(self) -> TooLongError:
        return TooLongError(
            f"The reply of {self.model!r} was cut short. Raise max_tokens (KGMEM_LLM_MAX_TOKENS, now "
            f"{self._max_tokens:,}) or the server's context."
        )

    def _declined(self, code: str) -> RefusedError:
        return RefusedError(f"{self.model!r} at {self._host} refused a prompt: {code}. Another model may accept it.")

    def _failed(self, response: _Response) -> ModelError:
        advice = _ADVICE.get(response.status, "See the server's log for its reason.")
        if 300 <= response.status < 400:
            advice = "Redirects are not followed. Give the final URL."
        elif (response.retry_after or 0) > _LONGEST_WAIT:
            advice = f"It asks for a wait of {response.retry_after:,.0f} s. Try again then."
        return ModelError(f"{self._host} answered {response.summary} for {self.model!r}. {advice}")

    def _unreachable(self, error: Exception) -> ModelError:
        import httpx

        if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout | TimeoutError):
            return ModelError(
                f"{self._host} gave no reply within {self._timeout:g} s. Raise timeout (KGMEM_LLM_TIMEOUT)."
            )
        cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
        return ModelError(f"Cannot reach the LLM at {self._host} ({cause}). Check the URL and that it is running.")


def _read_url(url: object) -> tuple[str, str, tuple[str, str] | None]:
    """The chat route, the host to name in errors, and the URL's login, which must stay out of httpx's log."""
    try:
        parts = urlsplit(url.strip() if isinstance(url, str) else "")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(
            "The LLM's URL must be an http:// or https:// address, such as http://localhost:11434/v1."
        ) from None
    host = parts.netloc.rpartition("@")[2]
    path = parts.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    return parts._replace(netloc=host, path=path, fragment="").geturl(), host, login


def _may_pass(response: _Response) -> bool:
    lasting = "insufficient_quota" in response.body or response.is_over_context
    refuses_format = response.status == 500 and _ABOUT_FORMAT.search(response.body)
    soon = (response.retry_after or 0) <= _LONGEST_WAIT
    return response.status in _PASSING and soon and not lasting and not refuses_format


def _wait(last: tenacity.RetryCallState) -> float:
    """What the server asks for, or else a time that doubles with each attempt."""
    asked = None if last.outcome is None or last.outcome.failed else last.outcome.result().retry_after
    return _BACK_OFF(last) if asked is None else asked


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or an HTTP date."""
    if retry_after is None:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - now()).total_seconds())
    except (ValueError, TypeError, OverflowError):
        return None


def _seconds_in(body: str) -> float | None:
    """The wait that a rate limit's text asks for: "try again in 1m2.5s", "retry after 45 seconds"."""
    asked = _ASKS_TO_WAIT.search(body.lower())
    return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in _DURATION.findall(asked[1])) if asked else None


def _without_thoughts(text: str) -> str:
    # Some chat templates open the think block themselves, so only its end is sure to be there.
    # In a reply that is JSON from the start, a think tag can only be quoted text.
    return text if text.lstrip().startswith(("{", "[", "```")) else _THOUGHTS.sub("", text)
