"""How far a measured share may be from the true one."""

from math import sqrt

_Z_95 = 1.96


def wilson(successes: float, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for `successes / total`, of independent trials."""
    z2 = _Z_95**2
    spread = successes * (total - successes) / total if total else 0
    centre = (successes + z2 / 2) / (total + z2)
    half = _Z_95 * sqrt(spread + z2 / 4) / (total + z2)
    return max(centre - half, 0.0), min(centre + half, 1.0)
