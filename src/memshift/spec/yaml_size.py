"""Measures a large YAML text with libyaml. The other parser would take ten seconds to refuse it."""

import yaml  # type: ignore[import-untyped]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
DEEPEST = 100
_TOO_DEEP = "the YAML nests too deeply"


def excess(text: str, most_values: int) -> tuple[int, str] | None:
    """The line at which it goes past a limit, and which. Mistakes are left to the other parser."""
    values, anchored = 0, dict[str | None, int]()
    # For each open collection: its anchor, the count before it, and for a mapping whether a key comes next.
    outer: list[tuple[str | None, int, bool | None]] = [(None, 0, None)]
    try:
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, before, _ = outer.pop()
                anchored[anchor] = values - before
            if not isinstance(event, yaml.NodeEvent):
                continue
            anchor, before, is_key = outer[-1]
            if is_key is not None:
                outer[-1] = anchor, before, not is_key
            if isinstance(event, yaml.CollectionStartEvent):
                outer.append((event.anchor, values, isinstance(event, yaml.MappingStartEvent) or None))
            values += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else not is_key
            if values > most_values:
                return event.start_mark.line + 1, f"the file expands to more than {most_values:,} values"
            if len(outer) > DEEPEST:
                return event.start_mark.line + 1, _TOO_DEEP
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml looks ahead, and has a limit of its own
            return error.problem_mark.line + 1, _TOO_DEEP
    return None
