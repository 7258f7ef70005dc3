from memshift.campaign import index_update

from .stand_in import SCHEDULE, StandIn

CONTENDED = SCHEDULE.replace("64MiB", "8MiB").replace("data: 1MiB", "data: 6MiB")


def test_the_campaign_keeps_them_and_no_trials_id_rests_on_them(run, monkeypatch):
    first = run(StandIn(), schedule=CONTENDED)
    (warning,) = first.campaign["schedules"]["mine"]["size_warnings"]
    assert warning.startswith("Size may decide this result")

    monkeypatch.setattr(index_update, "size_warnings", lambda _: ["Other words."])
    again = run(node := StandIn(), schedule=CONTENDED)
    assert again.campaign["schedules"]["mine"]["size_warnings"] == ["Other words."]
    assert (list(again.trials["trial"]), node.seeds) == (list(first.trials["trial"]), [])
