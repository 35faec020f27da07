"""The files of an export that are not its conversations: uploads, attachments and second copies.

An uploaded transcript or diary looks like any other, so only its place in the export tells it apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True, slots=True)
class _Layout:
    app: str
    marks: tuple[str, ...]
    """Patterns for names that the export's own folder must all have."""
    others: str
    """A pattern for the paths below that folder that hold no conversation."""
    zipped: bool = False
    """Whether it holds only in a zip. People keep files of their own beside an unpacked export."""


_CONVERSATIONS = r"conversations(?:-\d+| \(\d+\))?\.json"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LAYOUTS = (
    _Layout(
        "ChatGPT",
        (_CONVERSATIONS, r"chat\.html|user\.json|export_manifest\.json"),
        rf"(?!{_CONVERSATIONS}$).*",
        zipped=True,
    ),
    _Layout("ChatGPT", (_CONVERSATIONS,), rf"file[-_][^/]{{6,}}|(?:user-\w+|dalle-generations|{_UUID})/.*"),
    _Layout("Claude.ai", (_CONVERSATIONS,), r"(?:projects|memories|design_chats|attachments)/.*"),
    _Layout("Claude Code", (rf"{_UUID}\.jsonl",), rf"(?:memory|{_UUID}/tool-results)/.*"),
    _Layout("Codex", ("sessions", r"history\.jsonl"), r"(?!(?:archived_)?sessions/).*"),
    _Layout("Slack", (r"users\.json", r"channels\.json"), r"(?:__uploads|[^/]+/attachments)/.*"),
    _Layout("Telegram", (r"result\.json",), r"(?:chats/[^/]+/)?files/.*"),
    _Layout("iMessage", (r"orphaned\.txt",), r"attachments/.*"),
    _Layout("WhatsApp", (r"_chat\.txt",), r"\d{8}-[^/]*"),
    _Layout("WhatsApp", (r"chat\.txt", r"chat\.md"), r"media/.*"),
    _Layout("WhatsApp", (r".*WhatsApp.*\.txt",), r"DOC-\d{8}-WA\d[^/]*"),
    _Layout("WhatsApp", (r".*WhatsApp.*\.txt", r"[A-Z]{3}-\d{8}-WA\d.*"), r"(?!.*WhatsApp).*", zipped=True),
)


class Exports:
    """The exports among the files of one folder or zip. Paths are relative to it."""

    def __init__(self, paths: Iterable[PurePath], *, zipped: bool) -> None:
        names: dict[PurePath, set[str]] = defaultdict(set)
        for path in paths:
            for part in (path, *path.parents[:-1]):
                names[part.parent].add(part.name)
        layouts = [layout for layout in _LAYOUTS if zipped or not layout.zipped]
        self._layouts = {
            folder: [layout for layout in layouts if all(_has(found, mark) for mark in layout.marks)]
            for folder, found in names.items()
        }

    def owner(self, path: PurePath) -> str | None:
        """The app in whose export this file is something other than a conversation."""
        for folder in path.parents:
            for layout in self._layouts.get(folder, ()):
                if re.fullmatch(layout.others, path.relative_to(folder).as_posix()):
                    return layout.app
        return None


def _has(names: set[str], pattern: str) -> bool:
    return any(map(re.compile(pattern).fullmatch, names))
