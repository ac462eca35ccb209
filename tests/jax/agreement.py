"""When two platforms' results agree.

Integers, booleans and floats of a byte or less must be equal. Wider floats must have their NaNs and
infinities in the same places, and elsewhere share two thirds of their significant bits:

    |got - want| <= eps^(2/3) * max(|want|, the median of all |want|) + the least normal number

That is 4e-2 for bf16, 1e-2 for f16, 2e-5 for f32 and 4e-11 for f64. The median is there because a
sum that cancels keeps the rounding errors of its terms, and the last part because XLA:CPU flushes
subnormal numbers to zero.

Where a primitive has many right answers, what they all have in common is compared instead.
"""

from collections.abc import Callable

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


def widen(matrices: np.ndarray) -> np.ndarray:
    return matrices.astype(np.result_type(matrices, np.float64))


def gram(columns: np.ndarray) -> np.ndarray:
    """Plus one, so that its zeros are judged on the scale of its diagonal."""
    return (widen(columns).conj().mT @ columns + 1).astype(columns.dtype)


def of_svd(_: Arrays, results: Arrays) -> Arrays:
    if len(results) == 1:
        return results
    s, u, vh = results
    rank = s.shape[-1]
    product = widen(u[..., :rank]) * s[..., None, :] @ vh[..., :rank, :]
    return [s, product.astype(u.dtype), gram(u), gram(vh.mT)]


def of_eigh(_: Arrays, results: Arrays) -> Arrays:
    v, w = results
    return [w, (widen(v) * w[..., None, :] @ v.conj().mT).astype(v.dtype), gram(v)]


def of_eig(_: Arrays, results: Arrays) -> Arrays:
    w, *bases = results
    products = [(widen(v) * w[..., None, :] @ np.linalg.inv(widen(v))) for v in bases]
    return [np.sort(w), *(product.astype(w.dtype) for product in products)]


def of_approx_top_k(inputs: Arrays, results: Arrays) -> Arrays:
    values, indices = results
    return [values, np.take_along_axis(inputs[0], indices, -1), np.diff(np.sort(indices)) > 0]


# Eigenvectors and singular vectors have no fixed sign, and turn freely where their values are
# close. approx_top_k may break ties in any way, and cholesky may leave anything above the
# diagonal.
INVARIANTS: dict[str, Callable[[Arrays, Arrays], Arrays]] = {
    "svd": of_svd,
    "eigh": of_eigh,
    "eig": of_eig,
    "approx_top_k": of_approx_top_k,
    "cholesky": lambda _, results: [np.tril(results[0])],
}


def difference(group: str, inputs: Arrays, got: Arrays, want: Arrays) -> str:
    """The first thing that is wrong with the results of a harness of this group, or ""."""
    types = [[f"{x.dtype}{list(x.shape)}" for x in side] for side in (got, want)]
    if types[0] != types[1]:
        return f"gives {types[0]}, not {types[1]}"
    if group in INVARIANTS:
        got, want = (INVARIANTS[group](inputs, side) for side in (got, want))
    for i, (ours, theirs) in enumerate(zip(got, want)):
        if not (good := np.asarray(is_close(ours, theirs))).all():
            at = np.argmin(good)
            return (
                f"result {i} differs in {good.size - good.sum()} of {good.size} elements; "
                f"at {at} it is {ours.flat[at]}, not {theirs.flat[at]}"
            )
    return ""
