"""PostgreSQL's manual as rows of the corpus's shape: a row for each paragraph."""

import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from contrib.sandbox import Session

_PARAGRAPH = re.compile(r"<p\b[^>]*>(.*?)</p>", re.DOTALL)
_TITLE = re.compile(r"<title>(.*?)</title>")
_CHAPTER = re.compile(r'<a accesskey="u" [^>]*title="([^"]*)"')
_NUMBERING = re.compile(r"^((Chapter|Appendix|Part) )?[\dA-Z]+(\.\d+)*\. ")
_RELEASED = re.compile(r"Release date:\W*</strong>(\d{4}-\d\d-\d\d)")
_FEWEST_WORDS = 5

Row = tuple[str, None, int, datetime | None, str, str]


def find_manual() -> Path | None:
    return max(Path("/usr/share/doc").glob("postgresql*/html"), default=None)


def _plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).replace("§", "").split())


def _heading(pattern: re.Pattern[str], page: str) -> str:
    found = pattern.search(page)
    return _NUMBERING.sub("", _plain(found[1])) if found else "PostgreSQL"


def paragraphs(manual: Path) -> Iterator[Row]:
    """The source is the chapter and the score the number of words. Release notes have a time."""
    for file in sorted(manual.glob("*.html")):
        page = file.read_text(encoding="utf-8", errors="replace")
        chapter, title = _heading(_CHAPTER, page), _heading(_TITLE, page)
        released = _RELEASED.search(page)
        time = datetime.fromisoformat(released[1]).replace(tzinfo=UTC) if released else None
        for text in map(_plain, _PARAGRAPH.findall(page)):
            if (words := len(text.split())) >= _FEWEST_WORDS:
                yield chapter, None, words, time, title, text


def copy_manual(session: Session, manual: Path) -> None:
    with session.cursor().copy("COPY items FROM STDIN") as copy:
        for number, row in enumerate(paragraphs(manual), start=1):
            copy.write_row((number, *row))
