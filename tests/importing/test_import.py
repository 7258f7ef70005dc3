import csv
import shutil
from pathlib import Path

import pytest
import yaml

from memshift.errors import BadInput
from memshift.spec.resolving import load_schedule
from memshift.spec.sizing import SAFE_SIZE, size_warnings

CASES = Path(__file__).with_name("cases")
MIB, GIB = 2**20, 2**30


def real_rates(result):
    return {tenant.name: tenant.rates.round(6).tolist() for tenant in result.model.tenants}


def real_sizes(schedule, key):
    return {each.name: (getattr(each, key) or 0) * schedule.real.memory / GIB for each in schedule.tenants}


def test_the_case_keeps_its_sizes_its_rates_and_its_reloads(cli, tmp_path):
    done = cli(
        "import", CASES / "pods.yaml", "--rates", CASES / "rates.csv", "--out", tmp_path / "a/node.yml"
    )
    assert (done.returncode, done.stderr) == (0, "")
    file = Path(shutil.move(tmp_path / "a", tmp_path / "moved"), "node.yml")
    schedule = load_schedule(str(file))
    assert not size_warnings(schedule)
    assert real_sizes(schedule, "share") == {"redis": 4, "web": 2, "backup": 0}
    assert real_sizes(schedule, "limit") == {"redis": 4, "web": 6, "backup": 0}
    parents = {group.name: group.parent for group in schedule.groups}
    assert [parents[tenant.group] for tenant in schedule.tenants] == ["burstable", "burstable", "besteffort"]
    day = schedule.phases[-1]
    assert day.duration * schedule.real.time == pytest.approx(86400, rel=1e-5)
    rows = list(csv.DictReader((CASES / "rates.csv").read_text().splitlines()))
    for tenant in schedule.tenants:
        real, counts = [float(row[tenant.name]) for row in rows], day.load[tenant.name].curve.counts
        assert max(counts) == pytest.approx(max(real), abs=1)
        passes = sum(real) * 3600 * 4096 / (tenant.data * schedule.real.memory)
        assert sum(counts) * tenant.params["block"] / tenant.data == pytest.approx(passes, rel=0.01)
    comments = " ".join(line.strip(" #") for line in file.read_text().splitlines())
    for said in (
        "64 times as large",
        "24 h pass in 84 s",
        "Guess: it uses 3GiB",
        "Guess: the node has 12GiB",
    ):
        assert said in done.stdout and said in comments


@pytest.mark.guest
@pytest.mark.slow
def test_the_case_holds_its_limits_only_with_enough_memory(cli, trials, tmp_path):
    cli("import", CASES / "pods.yaml", "--rates", CASES / "rates.csv", "--out", tmp_path / "node.yml")
    phases = trials(tmp_path / "node.yml", ["ample", "partition"], target="uml").phases
    served = (phases["achieved"] / phases["offered"]).groupby([phases["policy"], phases["tenant"]]).mean()
    assert served["ample"].min() > 0.99
    assert served["partition", "web"] < 0.5


def test_a_killed_container_restarts_with_the_kubelets_back_off_in_the_models_time(k8s, imported):
    pods = k8s.pod("a"), k8s.pod("b")
    _, schedule = imported(*pods, rates={"a": [100, 200] * 12, "b": [300, 400] * 12})
    assert schedule.real.time > 300 and [each.restart_after for each in schedule.tenants] == [[0, 1]] * 2
    _, schedule = imported(*pods, rates={"a": [100, 200], "b": [300, 400]})
    delays = schedule.tenants[0].restart_after
    assert delays[:2] == [0, 1] and 1 < delays[-1] == round(300 / schedule.real.time)


def test_without_rates_the_loads_are_steady_and_no_rates_are_left(k8s, imported, tmp_path):
    pods = k8s.pod("a"), k8s.pod("b")
    imported(*pods, rates={"a": [1, 2], "b": [3, 4]})
    assert (tmp_path / "node-rates.csv").exists()
    result, schedule = imported(*pods, rate=["b=300/s"])
    loads = schedule.phases[-1].load
    assert [(load.rate / result.model.scale.pace, load.curve) for load in loads.values()] == [
        (100, None),
        (300, None),
    ]
    assert not (tmp_path / "node-rates.csv").exists()


def test_options_replace_guesses(k8s, imported):
    pods = (
        k8s.pod("a"),
        k8s.pod("b", k8s.container(request="2Gi", image="r.io:5000/bitnami/postgresql@sha256:0")),
    )
    _, schedule = imported(*pods, memory="16Gi", swap="2GiB", p99=["5ms", "a=2ms"], kind=["a=heap"])
    assert (schedule.pool.memory * schedule.real.memory, schedule.pool.swap * 8) == (
        16 * GIB,
        schedule.pool.memory,
    )
    a, b = schedule.tenants
    assert b.slo.latency / a.slo.latency == pytest.approx(2.5, rel=0.001)
    assert (a.params["memory"], b.params["anonymous"]) == ("anonymous", 0.25)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"p99": ["wbe=1ms"]}, "--p99: .*did you mean 'web'"),
        ({"p99": ["5"]}, "--p99: .*needs a unit"),
        ({"memory": "16"}, "--memory: .*under 1MiB"),
        ({"memory": "1Gi"}, "request 2GiB, and the node has only 1GiB"),
        ({"rate": ["0"]}, "every load is 0"),
        ({"rates": {"wbe": [1, 2]}}, "'wbe' matches no pod.*Did you mean 'web'"),
        ({"rates": {"web": [1, 2, "", "", 3, 4, 5]}}, "has a gap.*--gaps zero"),
        ({"rates": {"web": list(range(24))}}, "looks like a counter.*--counter takes its rate"),
        ({"rates": {"web": ["1 GiB", "2 GiB"]}}, "--working-set"),
        ({"rates": {'a{pod="web"}': [1, 2], 'b{pod="web"}': [1, 2]}}, "two metrics"),
        ({"rates": {"web": [1, 2]}, "match": ["x=web"]}, "--match: unknown series"),
        ({"working_set": {"web": [900, 950]}}, "in bytes"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(k8s, imported, tmp_path, choices, message):
    with pytest.raises(BadInput, match=message):
        imported(k8s.pod("web"), **choices)
    assert not list(tmp_path.glob("node*"))


@pytest.mark.parametrize(
    ("rates", "each"),
    [
        ({"web": [10, 30]}, [5, 15]),
        ({"default/web": [10, 30]}, [5, 15]),
        ({"web": [10, 30], "shop": [1, 1], "Remarks": ["checked"] * 2}, [5, 15]),
        ({"web-app": [10, 30]}, [5, 15]),
        ({'{deployment="web", code="200"}': [8, 20], '{deployment="web", code="500"}': [2, 10]}, [5, 15]),
        ({'{label_app="web-app"}': [10, 30]}, [5, 15]),
        ({"web-7d9f8-x2k4z": [4, 10], "web-7d9f8-b5n7q": [6, 20], "web": [10, 30]}, [5, 15]),
        (
            {'{pod="web-7d9f8-x2k4z"}': [5, 5, "", ""], '{pod="web-66c4b-b5n7q"}': ["", "", 9, 9]},
            [5, 5, 9, 9],
        ),
    ],
)
def test_a_workloads_series_reach_each_replica(k8s, imported, rates, each):
    result, _ = imported(k8s.owner("Deployment", "web", replicas=2), k8s.pod("web-api"), rates=rates)
    assert real_rates(result) == {"web-1": each, "web-2": each, "web-api": [100] * len(each)}
    assert any("no series matches 'web-api'" in warning for warning in result.warnings)


def test_a_listed_pod_takes_its_own_series_and_not_another_nodes(k8s, imported):
    owned = k8s.owned_by("StatefulSet", "db")
    pods = [k8s.pod(f"db-{n}", metadata=owned, nodeName=f"n{n}") for n in (0, 1)]
    result, _ = imported(*pods, node="n0", rates={"db-0": [1, 2], "db-1": [50, 50], "db-7": [90, 90]})
    assert real_rates(result) == {"db-0": [1, 2]}
    assert real_rates(imported(*pods, node="n0", rates={"db": [10, 20]})[0]) == {"db-0": [5, 10]}


def test_namespaces_keep_pods_apart(k8s, imported):
    pods = [k8s.pod("web", metadata={"namespace": each}) for each in ("shop", "blog")]
    pods += [k8s.pod("old", status={"phase": "Failed"})]
    rates = {'{namespace="shop", pod="web"}': [1, 2], "Visits": [3, 4], "test/web": [5, 6], "old": [7, 8]}
    result, _ = imported(*pods, rates=rates | {'{code="200"}': [1, 1]}, match=["Visits=blog/web"])
    assert real_rates(result) == {"shop.web": [1, 2], "blog.web": [3, 4]}
    for cause in ("is in another namespace", "'old' has finished", "none of its labels names a pod"):
        assert any("matches no pod" in warning and cause in warning for warning in result.warnings)
    with pytest.raises(BadInput, match="several workloads: the Pod shop/web, the Pod blog/web"):
        imported(*pods, rates={"web": [1, 2]})


def test_working_sets_replace_the_guessed_sizes(k8s, imported):
    pair = k8s.pod("pair", k8s.container("x", "3Gi"), k8s.container("y", "3Gi"))
    sizes = {
        '{pod="pair", container="x"}': [GIB, 2 * GIB],
        '{pod="pair", container="y"}': [4 * GIB, GIB],
        '{pod="pair", container="POD"}': [MIB, MIB],
        '{pod="pair"}': [5 * GIB, 3 * GIB],
        "web": [2 * GIB, 6 * GIB],
    }
    _, schedule = imported(pair, k8s.owner("Deployment", "web", replicas=2), working_set=sizes)
    assert real_sizes(schedule, "data") == {"pair/x": 2, "pair/y": 4, "web-1": 3, "web-2": 3}


def test_an_empty_dir_in_memory_is_heap(k8s, imported):
    app = k8s.container(request="2Gi", volumeMounts=[{"name": "shm"}, {"name": "disk"}])
    volumes = [{"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}]
    volumes += [{"name": "disk", "emptyDir": {"sizeLimit": "9Gi"}}]
    (tenant,) = imported(k8s.pod("a", app, volumes=volumes))[0].model.tenants
    assert (tenant.data, tenant.heap) == (3 * GIB, 2 * GIB)


@pytest.mark.parametrize("schedule", ["0 2 * * *", "0 2 1 6 *"])
def test_a_cron_job_reads_its_data_when_it_is_due(k8s, imported, schedule):
    result, written = imported(k8s.pod("a"), k8s.owner("CronJob", "dump", schedule=schedule))
    rates = result.model.tenants[1].rates
    assert rates.nonzero()[0].tolist() == list(range(24, 30))
    assert rates.sum() * 300 * 4096 == pytest.approx(2 * GIB)
    assert written.phases[-1].load["dump"].curve.counts[-1] == 0


NODES = {
    "tiny": lambda k8s: [k8s.pod("a", k8s.container(limit="16Mi")), k8s.pod("b", k8s.container(limit="20M"))],
    "bare": lambda k8s: [k8s.pod(name, k8s.container(image=name)) for name in ("redis", "nginx", "restic")],
    "many": lambda k8s: [k8s.owner("Deployment", "a", k8s.container("a", "128Mi", "256Mi"), replicas=100)],
    "wide": lambda k8s: [
        k8s.pod("db", k8s.container(limit="64Gi", cpu=8), k8s.container("proxy", "64Mi", "128Mi")),
        k8s.pod("burst", k8s.container(request="10Mi", limit="32Gi")),
        k8s.pod("logs", k8s.container(request="50Mi", image="envoy")),
        k8s.owner("CronJob", "often", k8s.container(request="8Gi"), schedule="* * * * *"),
    ],
}


@pytest.mark.parametrize("rate", ["0.01/s", "100/s", "50000/s"])
@pytest.mark.parametrize("node", NODES)
def test_any_node_is_small_enough_to_run_and_large_enough_to_hold(k8s, imported, node, rate):
    result, schedule = imported(*NODES[node](k8s), rate=[rate])
    assert not result.warnings and not size_warnings(schedule)
    assert min(min(tenant.data, tenant.part) for tenant in schedule.tenants) >= SAFE_SIZE
    assert sum(tenant.data for tenant in schedule.tenants) <= 512 * MIB
    day = schedule.phases[-1]
    assert sum(load.rate for load in day.load.values()) * day.duration < 350_000
    # A miss takes the same share of the limit as on the real node.
    assert schedule.pool.device.latency / schedule.tenants[0].slo.latency == pytest.approx(2, rel=0.01)


def test_small_containers_are_joined_or_named_and_no_memory_is_lost(k8s, imported, tmp_path):
    _, many = imported(*NODES["many"](k8s))
    assert sum(real_sizes(many, "share").values()) == 12.5
    result, _ = imported(*NODES["wide"](k8s), memory="128Gi")
    assert [(each.name, each.request) for each in result.model.tenants][:2] == [
        ("db/app", 64 * GIB + 64 * MIB),
        ("burst", 0),
    ]
    assert result.model.memory == 128 * GIB - 50 * MIB
    assert "'logs'" in (tmp_path / "node.yml").read_text()


def test_names_stay_text(k8s, imported, tmp_path):
    names = ["007", "no", "1e3", "null", "=1+1", "a: b #c", "$x", "é", "time", "burstable", "x_total"]
    _, schedule = imported(*map(k8s.pod, names), rates={f'{{pod="{name}"}}': [100, 200] for name in names})
    assert [tenant.name for tenant in schedule.tenants] == names
    assert list(yaml.safe_load((tmp_path / "node.yml").read_text())["tenants"]) == names
    assert ",'=1+1," in (tmp_path / "node-rates.csv").read_text()


def test_secrets_reach_neither_a_file_nor_a_message(k8s, manifest, cli, tmp_path):
    secret = "hunter2"
    app = k8s.container(
        request="1Gi", image=f"{secret}.io/{secret}-redis:{secret}", args=[secret], command=[secret]
    )
    app["env"] = [{"name": "PASSWORD", "value": secret}]
    file = manifest(
        k8s.pod("a", app, metadata={"annotations": {secret: secret}, "labels": {secret: secret}}),
        {"kind": "Secret", "metadata": {"name": "keys"}, "stringData": {secret: secret}},
    )
    done = cli("import", file, "--out", tmp_path / "out/node.yml")
    assert done.returncode == 0 and "Skipped the kind 'Secret'" in done.stderr
    assert secret not in done.stdout + done.stderr + (tmp_path / "out/node.yml").read_text()
