"""When two platforms' results agree.

Integers, booleans and floats of a byte or less must be equal. Wider floats must have their NaNs and
infinities in the same places, and elsewhere share two thirds of their significant bits:

    |got - want| <= eps^(2/3) * max(|want|, the median of all |want|) + the least normal number

That is 4e-2 for bf16, 1e-2 for f16, 2e-5 for f32 and 4e-11 for f64. The median is there because a
sum that cancels keeps the rounding errors of its terms, and the last part because XLA:CPU flushes
subnormal numbers to zero.
"""

import ml_dtypes
import numpy as np

Arrays = list[np.ndarray]


def is_close(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    if want.dtype.kind in "biu" or "int" in want.dtype.name:
        return got == want
    limits = ml_dtypes.finfo(want.dtype)
    tolerance = float(limits.eps) ** (2 / 3) if want.itemsize > 1 else 0.0
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        got, want = got.astype(wide), want.astype(wide)
        is_finite = np.isfinite(want)
        typical = np.median(np.abs(want[is_finite])) if is_finite.any() else 0.0
        allowed = tolerance * np.maximum(np.abs(want), typical)
        allowed += float(limits.tiny) if tolerance else 0.0
        is_same = (got == want) | (np.isnan(got) & np.isnan(want))
        return is_same | (is_finite & (np.abs(got - want) <= allowed))


def difference(group: str, inputs: Arrays, got: Arrays, want: Arrays) -> str:
    """The first thing that is wrong with the results of a harness of this group, or ""."""
    types = [[f"{x.dtype}{list(x.shape)}" for x in side] for side in (got, want)]
    if types[0] != types[1]:
        return f"gives {types[0]}, not {types[1]}"
    for i, (ours, theirs) in enumerate(zip(got, want)):
        if not (good := np.asarray(is_close(ours, theirs))).all():
            at = np.argmin(good)
            return (
                f"result {i} differs in {good.size - good.sum()} of {good.size} elements; "
                f"at {at} it is {ours.flat[at]}, not {theirs.flat[at]}"
            )
    return ""
