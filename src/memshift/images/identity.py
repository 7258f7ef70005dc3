"""Identifies a schedule's workloads by their source, since no two builds of an image are the same."""

from memshift.images.datasets import data_recipe
from memshift.images.roots import root_key
from memshift.images.tools import tool_digest
from memshift.spec.code_digest import code_digest
from memshift.spec.digest import digest
from memshift.spec.schedule import Schedule
from memshift.spec.workload import Workload


def workloads_digest(schedule: Schedule) -> str:
    """Hash the workloads' files and tools, and how the tenants' data is made. Nothing is built."""
    return digest(list(map(_workload, schedule.workloads)), list(map(data_recipe, schedule.tenants)))


def _workload(workload: Workload) -> list[object]:
    files = {str(file): code_digest(workload.folder / file) for file in workload.contents.files}
    root, tools = workload.image and root_key(workload), list(map(tool_digest, workload.tools))
    return [workload.name, workload.definition.packages, files, tools, root]
