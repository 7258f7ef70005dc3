"""Checks that a kernel has the drivers through which this node reaches its disks and its network."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from memshift.node.helper.system import STATE, data_folder, layers_under, mount_of, read


@dataclass(frozen=True)
class Need:
    module: str
    alias: str  # It finds the driver in a kernel that calls it something else.
    purpose: str


def needs() -> list[Need]:
    found = []
    devices: dict[Path, str] = {}
    for path in (Path("/"), Path("/boot"), STATE, data_folder()):
        kind, disk = mount_of(path)
        found.append(Need(kind, f"fs-{kind}", f"the file system of {path}"))
        devices |= {layer: f"the disk {layer.name}" for layer in (layers_under(disk) if disk else [])}
    routed = [line.split()[0] for line in read("/proc/net/route").splitlines()[1:]]
    ipv6_routes = read("/proc/net/ipv6_route").splitlines()
    routed += [line.split()[-1] for line in ipv6_routes if line[:2] not in "fe ff"]
    for name in sorted(set(routed) - {"*"}):
        layers = layers_under(Path("/sys/class/net", name).resolve())
        devices |= {layer: f"the network interface {layer.name}" for layer in layers}

    built_in = _names(Path("/lib/modules", os.uname().release, "modules.builtin"))
    for device, purpose in devices.items():
        stacked = {"dm": "dm_mod", "md": "md_mod", "bonding": "bonding"}
        found += [Need(module, "", purpose) for sign, module in stacked.items() if (device / sign).is_dir()]
        for part in (part for part in device.parents if (part / "driver").exists()):
            named = (part / "driver/module").exists()
            module = _plain((part / ("driver/module" if named else "driver")).resolve().name)
            # What is left, such as a PCI bridge, is the kernel's core.
            if named or module in built_in:
                found.append(Need(module, read(part / "modalias"), purpose))
    return found


def lacking(modules: Path, needed: list[Need]) -> list[str]:
    """Describe the needed drivers that are not in a kernel's folder of modules, which depmod has indexed."""
    names = _names(modules / "modules.dep") | _names(modules / "modules.builtin")
    absent = [need for need in needed if need.module not in names]
    if not absent:
        return []
    lines = read(modules / "modules.alias").splitlines()
    aliases = [line.split()[1] for line in lines if line.startswith("alias")]
    entries = read(modules / "modules.builtin.modinfo").split("\0")
    aliases += [entry.partition(".alias=")[2] for entry in entries if ".alias=" in entry]
    reasons: dict[str, str] = {}
    for need in absent:
        bus = need.alias.partition(":")[0]
        if not (bus and any(alias.startswith(bus) and fnmatchcase(need.alias, alias) for alias in aliases)):
            reasons.setdefault(need.module, f"{need.module} for {need.purpose}")
    return list(reasons.values())


def _names(index: Path) -> set[str]:
    return {_plain(line.partition(".ko")[0].rpartition("/")[2]) for line in read(index).splitlines()}


def _plain(module: str) -> str:
    return module.replace("-", "_")
