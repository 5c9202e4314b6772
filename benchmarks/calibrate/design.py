"""Which suites the calibration is fitted on, and which terms it weighs."""

# By data set, since the suites of one share their people.
SUITES = {
    "kard": ("fire-kard-same", "fire-kard-others"),
    "precog": ("fire-precog-same",),
    "kinder": ("fire-kinder-others",),
    "msr": ("fire-msr-others",),
    "isl": ("fire-isl-others",),
    "utkinect": ("utkinect-spot",),
    "msrc12": ("msrc12-open",),
    "smarthome": ("fire-smarthome-same", "fire-smarthome-others+either_hand"),
    "egogest": ("fire-egogest-others",),
    "drone": ("fire-drone-hand", "fire-drone-body"),
    "sfinge": ("sfinge-spot-1shot",),
    "cgd": ("cgd-spot-three", "cgd-spot-three+depth", "cgd-spot-colour"),
    "intel": ("signers-five",),
    "simulated": ("simulated-depth+depth",),
    "everyday": ("quiet-body", "quiet-hands", "quiet-hands+starter"),
}
QUIET_COST = 0.07  # of a false event in everyday movement
USUAL_PERFORMANCES = 200  # those of a data set of this size together cost 1. A larger one counts by the square root.
LEAST_FALSE_COST = 0.008  # of a false event in a large data set, whose streams are hours of near misses
LOG_ODDS = -1.27  # of a match at the threshold: about the least at which everyday movement stays quiet

# Beside the distances. docs/pipelines.md says what each is.
TERMS = {
    "body.motion": (
        "rarity",
        "template_rarity",
        "speed",
        "before",
        "template_limbs",
        "template_legs",
        "other_duration",
        "other_size",
        "template_travel",
        "template_size",
        "less_legs",
    ),
    "hands.motion": (
        "rarity",
        "template_rarity",
        "template_travel",
        "after",
        "size",
        "before",
        "less_path",
        "less_duration",
        "other_duration",
        "with_body",
        "fragment",
    ),
    "depth.motion": ("other_travel", "other_duration"),
    "body.pose": ("from_rest", "limbs", "height", "other_way_in"),
    "hands.pose": ("unsteady", "uneven_fingers", "two_hands", "open_fingers", "restless", "not_entered"),
}


def weighted(traces, left_out=None):
    """Every stretch with its weight in the fit. traces: by suite."""
    stretches = []
    for name, suites in SUITES.items():
        own = [traces[suite].stretches for suite in suites if suite in traces and name != left_out]
        for each in own:
            performances = sum(bool(stretch.truth) for stretch in each)
            cost = (len(own) * USUAL_PERFORMANCES * performances) ** -0.5 if performances else QUIET_COST
            stretches += [(stretch, cost if stretch.truth else max(cost, LEAST_FALSE_COST)) for stretch in each]
    return stretches
