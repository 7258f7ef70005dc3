"""Hashes source code without its comments, so that documenting a program does not make it another one."""

import re
from pathlib import Path

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment

from memshift.spec.digest import digest, file_digest

LEXERS = {".c": "c", ".h": "c", ".java": "java", ".py": "python"}
# Pygments counts the C preprocessor's lines and `#!` as comments too, but they are code.
COMMENTS = (Comment.Single, Comment.Multiline)
# In these files a `#` can also be data, so only a whole line counts as a comment.
SCRIPTS = (".sh", ".yml", ".yaml", ".cnf", ".fio", ".f")
COMMENT_LINE = re.compile(r"^[ \t]*#( .*)?$", re.MULTILINE)


def code_digest(file: Path) -> str:
    """Hash a program, a script or its settings without comments, and any other file whole."""
    with file.open("rb") as start:
        if start.read(2) != b"#!" and file.suffix not in (*LEXERS, *SCRIPTS):
            return file_digest(file)
    return digest(code_lines(file.read_text("latin-1"), file.suffix))


def code_lines(text: str, suffix: str) -> list[str]:
    if suffix in LEXERS:
        tokens = get_lexer_by_name(LEXERS[suffix]).get_tokens(text)
        text = "".join(re.sub(".", "", part) if kind in COMMENTS else part for kind, part in tokens)
    else:
        text = COMMENT_LINE.sub("", text)
    return [line.rstrip() for line in text.split("\n") if line.strip()]
