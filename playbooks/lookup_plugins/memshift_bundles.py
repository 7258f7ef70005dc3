"""Builds on this machine what the role `bundles` brings to the nodes."""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

DOCUMENTATION = """
name: memshift_bundles
short_description: build the archives for some schedules and kernels
description: Gives the node helper's file, and each bundle's file by its name.
author: memshift maintainers
"""


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **_: Any) -> list[dict[str, Any]]:
        try:
            from memshift.errors import MemshiftError
            from memshift.targets.lab.bundles import by_names, helper_file
        except ImportError:
            raise AnsibleError("use the ansible-playbook that was installed with memshift") from None
        schedules, kernels = (term.split(",") if isinstance(term, str) else term for term in terms)
        try:
            bundles = by_names(list(map(str, schedules)), list(map(str, kernels)))
        except MemshiftError as error:
            raise AnsibleError(str(error)) from None
        return [{"helper": str(helper_file()), "files": {each.name: str(each.file) for each in bundles}}]
