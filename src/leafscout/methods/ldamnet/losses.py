"""Each photo's loss, from the log of the probability given to its true class."""

from torch import Tensor


def rce(log_p: Tensor, alpha: float = 0.6, beta: float = 0.6) -> Tensor:
    """Robust cross-entropy: it weighs down the photos that disagree most with their label."""
    return -(alpha * log_p.exp() + beta) * log_p


def gce(log_p: Tensor, q: float = 0.7) -> Tensor:
    """Generalised cross-entropy (Zhang and Sabuncu, 2018), which is bounded by 1/q."""
    return -(q * log_p).expm1() / q
