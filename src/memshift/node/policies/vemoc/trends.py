"""A container's consumption rate and trend: Algorithms 2 and 3."""

from memshift.node.policies.vemoc.model import Constants, History, Paging, Trend


def consumption(paging: Paging, constants: Constants) -> float:
    """Return the rate in pages a second. A rise is followed at once, and a fall only halfway."""
    if paging.page_in <= 0:
        return 0.0
    return max(paging.recent_page_in, (paging.recent_page_in + paging.page_in) / 2) + constants.rate_noise


def is_faulting(paging: Paging, constants: Constants) -> bool:
    return paging.major_faults > constants.max_faults


def classify(history: History, paging: Paging, constants: Constants, now: float) -> None:
    page_in, page_out = (rate // constants.rate_step for rate in (paging.page_in, paging.page_out))
    trend: Trend
    if is_faulting(paging, constants):
        trend = "rising"
        history.took_back |= history.gave
    elif page_in == page_out == 0 or (page_out >= page_in and paging.swap_change):
        trend = "stable"
    else:
        trend = "falling" if page_out >= page_in else "rising"
        history.blocked = False
    if trend != history.trend:
        history.trend, history.since = trend, now
