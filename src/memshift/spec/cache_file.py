"""The key `cache` of a schedule or of a phase, as the file has it."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from memshift.spec import units
from memshift.spec.document import Model
from memshift.spec.units import Name, Size

Weight = Annotated[float, BeforeValidator(units.number)]


class WeightsEntry(Model):
    memory: Weight | None = None
    ssd: Weight | None = None


def _for_both_levels(value: Any) -> Any:
    return value if isinstance(value, dict) else {"memory": units.number(value), "ssd": units.number(value)}


Weights = Annotated[WeightsEntry, BeforeValidator(_for_both_levels)]


class CacheEntry(Model):
    """What it leaves out stays as it was."""

    memory: Size | None = None
    ssd: Size | None = None
    machines: dict[Name, Weights] = {}
    tenants: dict[Name, Weights] = {}
