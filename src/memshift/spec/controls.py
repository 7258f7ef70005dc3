"""The policies that are run for comparison, and not to compete."""

# These two define the scores, so every campaign runs them.
CONTROLS = ("partition", "ample")
# Nobody would deploy the others, so none of them is ranked or named the best.
ALL_CONTROLS = (*CONTROLS, "oracle", "oracle-order", "unfair", "flat")


def is_control(policy: str) -> bool:
    """Return whether a policy is a control, whatever its parameters, or is combined with one."""
    parts = [part.partition(":")[0] for part in policy.split("+")]
    # A partition with a controller beside it is something that one would deploy.
    return any(part in ALL_CONTROLS and (part != "partition" or len(parts) == 1) for part in parts)
