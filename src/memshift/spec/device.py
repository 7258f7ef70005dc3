"""The disk that a guest models: a preset from a data sheet, or a user's own figures."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from memshift.node.spec import Device
from memshift.spec.document import Model, unknown
from memshift.spec.units import Bandwidth, Count, Seconds

NONE = "none"
# The network block device has no more requests under way.
MAX_DEPTH = 128
# docs/guests.md cites the data sheets.
PRESETS: dict[str, dict[str, Any]] = {
    "nvme": {"latency": "0.085ms", "bandwidth": "600MB/s", "depth": 128},
    "ssd": {"latency": "0.11ms", "bandwidth": "500MB/s", "write_bandwidth": "490MB/s", "iops": 72_000},
    "hdd": {"latency": 0, "seek": "12.66ms", "bandwidth": "156MB/s"},
    "cloud": {"latency": "1ms", "bandwidth": "125MiB/s", "iops": 3000},
}


class DeviceEntry(Model):
    latency: Seconds
    bandwidth: Bandwidth
    depth: Annotated[Count, Field(le=MAX_DEPTH)] = 32
    seek: Seconds = 0.0
    write_bandwidth: Bandwidth | None = None
    iops: Count | None = None

    def resolve(self) -> Device:
        return Device(**self.model_dump())


def _from_preset(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    if value not in (*PRESETS, NONE):
        raise ValueError(unknown("device", value, (*PRESETS, NONE, "{latency: 2ms, bandwidth: 200MB/s}")))
    return PRESETS.get(value)


DeviceChoice = Annotated[DeviceEntry | None, BeforeValidator(_from_preset)]
DEFAULT_DEVICE = DeviceEntry(**PRESETS["ssd"])


def describe(device: Device | None) -> str:
    if device is None:
        return "none, so that a request takes no time but the CPU's"
    names = (name for name, preset in PRESETS.items() if DeviceEntry(**preset).resolve() == device)
    read, speed = (device.latency + device.seek) * 1000, device.bandwidth / 1e6
    figures = f"{read:.3g} ms for a random read, {speed:.4g} MB/s, {device.depth} requests at once"
    return f"{next(names, 'custom')}, modelled: {figures}"
