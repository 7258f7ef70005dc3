import pytest

from memshift.spec.kernel import load_kernel
from memshift.spec.resolving import load_schedule
from memshift.targets.guest import Options
from memshift.targets.guest import target as guest


@pytest.mark.guest
@pytest.mark.parametrize(("probes", "accelerator"), [([True, False], "kvm"), ([False, True], "tcg")])
def test_a_campaign_keeps_to_what_its_first_probe_found(monkeypatch, probes, accelerator):
    answers = iter(probes)
    monkeypatch.setattr(guest, "kvm_offered", lambda: True)
    monkeypatch.setattr(guest.qemu, "boots", lambda *_: next(answers))
    monkeypatch.setattr(guest, "GuestStage", lambda *parts: parts[3])
    target = guest.Guest(Options(clock="wall"))
    machines = [target.prepare(load_schedule("wake-up"), load_kernel("debian-6.12")) for _ in probes]
    assert [machine.accelerator for machine in machines] == [accelerator] * 2
