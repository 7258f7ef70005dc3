"""Parsers for what workload tools print. Each tool is one module of `formats`, loaded when asked for."""

from pathlib import Path

from memshift.errors import BadInput
from memshift.node import class_named_after
from memshift.node.parsers.base import Interval, Parser, Report

__all__ = ["Interval", "Parser", "Report", "parser_for", "tools"]


def tools() -> list[str]:
    """Return the names that `parser_for` takes."""
    return sorted(_parser_class(module).tool for module in _modules())


def parser_for(tool: str, *, from_start: bool = True) -> Parser:
    """Return a parser for one stream of `tool`'s output. Without `from_start`, its start may be missing."""
    module = tool.replace("-", "_")
    if module not in _modules() or _parser_class(module).tool != tool:
        raise BadInput(f"there is no parser for {tool!r}; choose from {', '.join(tools())}")
    parser = _parser_class(module)()
    parser.from_start = from_start
    return parser


def _modules() -> list[str]:
    return [file.stem for file in (Path(__file__).parent / "formats").glob("[a-z]*.py")]


def _parser_class(module: str) -> type[Parser]:
    found: type[Parser] = class_named_after(f"{__name__}.formats.{module}")
    return found
