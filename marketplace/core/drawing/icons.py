"""Icons for steps that are not agents: SVG paths to be stroked, on a 16 × 16 grid."""


def _ring(x: float, y: float, radius: float) -> str:
    half = f"a{radius} {radius} 0 0 0"
    return f"M{x - radius:g} {y}{half} {2 * radius:g} 0{half} {-2 * radius:g} 0"


_FRAME = "M4 2.5h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2z"

# Each path, with the kinds that it stands for.
_KINDS = {
    _ring(4, 12.5, 1.8) + _ring(12, 4, 1.8) + "M4 2v8.7M12 5.8c0 4-3 6.4-6.2 6.7": (
        "git branch commit merge push worktree"
    ),
    _ring(4, 3.5, 1.8) + _ring(12, 12.5, 1.8) + "M4 5.3V14M12 10.7V6a2 2 0 0 0-2-2H8.5": (
        "github gitlab pr pull-request"
    ),
    _ring(8, 8, 6.2) + "M5.3 8.2l1.9 1.9 3.5-3.9": "test tests check ci lint verify",
    _ring(8, 5, 2.7) + "M2.8 14c.3-5 10.1-5 10.4 0": "human user person approval manual",
    "M8 2l6 3-6 3-6-3zM2 8.2l6 3 6-3M2 11.3l6 3 6-3": "deck package dependency",
    _FRAME + "M5 6l2 2-2 2M8.8 10.2H11": "shell script command exec build hook",
    "M4 1.8h5l3.5 3.5v8.9H3.5V1.8zM6 8.5h4M6 11.2h4": "file report output docs artifact",
    _ring(8, 8, 6.2) + _ring(8, 8, 1): "issue issues ticket tracker",
    "M8 1.8L14.2 8 8 14.2 1.8 8z": "gate decision condition router",
    "M4.5 2.5l9 5.5-9 5.5z": "start trigger input",
    "M3 8h.4M7.8 8h.4M12.6 8h.4": "more",
}
_PATHS = {kind: path for path, kinds in _KINDS.items() for kind in kinds.split()}
_ANY_STEP = "M8 1.8l5.4 3.1v6.2L8 14.2l-5.4-3.1V4.9z"


def icon_path(kind: str) -> str:
    return _PATHS.get(kind.lower(), _ANY_STEP)
