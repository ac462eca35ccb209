"""Inputs for the benchmark programs that are small enough for a simulator."""

import numpy as np
from programs import Data

# What each of the programs' sizes becomes. Most are ragged, and fill more than one group.
SIZES = {
    1 << 22: 6001,
    1 << 21: 5003,
    1 << 20: 2100,
    200_000: 300,
    100_000: 700,
    50257: 1571,
    32000: 1000,
    20_000: 70,
    16_000: 130,
    10000: 600,
    8192: 520,
    4096: 40,
    3072: 96,
    2048: 68,
    1536: 48,
    1024: 72,
    784: 50,
    512: 36,
    56: 4,
}
OTHER_LEADING_SIZE = 4
# These have other sizes built into their functions.
SIZES_BY_PROGRAM = {
    "lstm": {512: 512, 200: 2},
    "expert_routing": {2048: 6},
    "transformer": {128: 2},
    "conv_block": {4: 1},
    "broadcast_rank5": {16: 2, 12: 2, 32: 3},
}


class SmallData(Data):
    def __init__(self, program: str) -> None:
        super().__init__()
        self.sizes = SIZES | SIZES_BY_PROGRAM.get(program, {})

    def shrink(self, *sizes: int) -> list[int]:
        return [self.sizes.get(size, size) for size in sizes]

    def n(self, size: int) -> int:
        return self.sizes.get(size, min(size, OTHER_LEADING_SIZE))

    def normal(self, *shape: int, std: float = 1.0) -> np.ndarray:
        return super().normal(*self.shrink(*shape), std=std)

    def index(self, bound: int, *shape: int) -> np.ndarray:
        return super().index(*self.shrink(bound, *shape))

    def grid(self, *shape: int) -> np.ndarray:
        return super().grid(*self.shrink(*shape))
