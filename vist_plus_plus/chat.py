"""Ask a chat model, local or behind an OpenAI-compatible endpoint."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol
from urllib.parse import urldefrag

import requests
from more_itertools import chunked
from PIL import Image

from vist_plus_plus.errors import VistppError
from vist_plus_plus.visual.photos import jpeg_bytes
from vist_plus_plus.web import is_url, retrying_session

API_KEY_VARIABLE = "VISTPP_API_KEY"  # not OPENAI_API_KEY, which must not travel to whichever server is named


class Question(NamedTuple):
    text: str
    images: Sequence[Image.Image] = ()
    examples: Sequence[tuple[str, str]] = ()  # earlier questions with their answers


class Chat(Protocol):
    def ask(self, questions: Iterable[Question], max_tokens: int) -> Iterator[str]:
        """Greedy replies, in order."""


def load_chat(model: str) -> Chat:
    """`model` is a Hub id, a folder, or `http://HOST/v1#MODEL`."""
    if is_url(model):
        return EndpointChat(model)
    from vist_plus_plus.local_chat import LocalChat

    return LocalChat(model)


def quoted(text: str) -> str:
    """A user's text for a prompt: on one line and in quotes, so that it cannot pass for our instructions."""
    return json.dumps(text, ensure_ascii=False)


def yes_or_no(reply: str) -> bool | None:
    answer = re.match(r"\W*(yes|no)\b", reply, re.IGNORECASE)
    return answer[1].lower() == "yes" if answer else None


def messages_of(question: Question, image_parts: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    earlier = [
        {"role": role, "content": text}
        for example in question.examples
        for role, text in zip(("user", "assistant"), example, strict=True)
    ]
    content = [*image_parts, {"type": "text", "text": question.text}] if image_parts else question.text
    return [*earlier, {"role": "user", "content": content}]


class EndpointChat:
    def __init__(self, address: str, in_flight: int = 8, timeout: float = 300, retries: int = 4) -> None:
        base, self.model = urldefrag(address)
        self.url = base.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.in_flight, self.timeout = in_flight, timeout
        self.session = retrying_session(retries, in_flight)
        if key := os.environ.get(API_KEY_VARIABLE):
            self.session.headers["Authorization"] = f"Bearer {key}"

    def ask(self, questions: Iterable[Question], max_tokens: int) -> Iterator[str]:
        with ThreadPoolExecutor(self.in_flight) as pool:
            for some in chunked(questions, 4 * self.in_flight):
                yield from pool.map(lambda question: self._ask(question, max_tokens), some)

    def _ask(self, question: Question, max_tokens: int) -> str:
        urls = (f"data:image/jpeg;base64,{base64.b64encode(jpeg_bytes(image)).decode()}" for image in question.images)
        messages = messages_of(question, [{"type": "image_url", "image_url": {"url": url}} for url in urls])
        request: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            "max_tokens": max_tokens,
            "temperature": 0,
        }
        if not self.model:  # a server with one model needs no name, and any other will say so
            del request["model"]
        try:
            response = self.session.post(self.url, json=request, timeout=self.timeout)
        except requests.RequestException as error:
            raise VistppError(f"no answer from {self.url} ({type(error).__name__})") from error
        try:
            response.raise_for_status()
            return str(response.json()["choices"][0]["message"].get("content") or "")
        except (requests.RequestException, LookupError, TypeError) as error:
            said = " ".join(response.text[:200].split())
            raise VistppError(f"{self.url} gave no chat completion (status {response.status_code}): {said}") from error
