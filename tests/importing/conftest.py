import pytest
import yaml

from memshift.importing.choices import Choices
from memshift.importing.importer import import_node
from memshift.spec.resolving import load_schedule


class Objects:
    """Makes Kubernetes objects."""

    @staticmethod
    def container(name="app", request=None, limit=None, cpu=None, image="example/app:1", **more):
        requests = {"memory": request, "cpu": cpu}
        limits = {"memory": limit, "cpu": cpu}
        resources = {
            key: {name: amount for name, amount in amounts.items() if amount is not None}
            for key, amounts in (("requests", requests), ("limits", limits))
        }
        return {"name": name, "image": image, "resources": resources, **more}

    def pod(self, name, *containers, metadata=(), status=(), **spec):
        spec["containers"] = list(containers) or [self.container(request="2Gi")]
        return {
            "kind": "Pod",
            "metadata": {"name": name, **dict(metadata)},
            "spec": spec,
            "status": dict(status),
        }

    def owner(self, kind, name, *containers, metadata=(), **spec):
        template = self.pod(name, *containers, metadata={"labels": {"app": f"{name}-app"}})
        if kind == "CronJob":
            spec["jobTemplate"] = {"spec": {"template": template}}
        else:
            spec |= {"template": template, "selector": {"matchLabels": {"app": f"{name}-app"}}}
        return {"kind": kind, "metadata": {"name": name, **dict(metadata)}, "spec": spec}

    @staticmethod
    def owned_by(kind, name, **labels):
        return {"ownerReferences": [{"kind": kind, "name": name}], "labels": labels}


@pytest.fixture
def k8s():
    return Objects()


@pytest.fixture
def manifest(write):
    return lambda *objects, name="pods.yaml": write(name, yaml.safe_dump_all(objects))


@pytest.fixture
def imported(manifest, write, tmp_path):
    """Imports objects, and gives the result and the schedule. Each series is a list of hourly values."""

    def series_file(name, series):
        header = ",".join('"{}"'.format(key.replace('"', '""')) for key in ("Time", *series))
        rows = [
            f"2026-01-01 {hour:02}:00:00,{','.join(map(str, row))}"
            for hour, row in enumerate(zip(*series.values(), strict=True))
        ]
        return write(name, "\n".join([header, *rows, ""]))

    def run(*objects, **choices):
        for key in {"rates", "working_set"} & choices.keys():
            choices[key] = series_file(f"{key}.csv", choices[key])
        result = import_node([manifest(*objects)], tmp_path / "node.yml", Choices(**choices))
        return result, load_schedule(str(tmp_path / "node.yml"))

    return run
