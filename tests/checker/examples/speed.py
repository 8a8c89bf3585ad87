"""Times Numba's CUDA simulator on the tree sum of speed.rs."""

import os
import time

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

import numpy as np
from numba import cuda, float32

THREADS = 1024


@cuda.jit
def tree_sum(x, sums):
    tile = cuda.shared.array(256, float32)
    rank = cuda.threadIdx.x
    tile[rank] = x[cuda.grid(1)]
    cuda.syncthreads()
    for step in (128, 64, 32, 16, 8, 4, 2, 1):
        if rank < step:
            tile[rank] += tile[rank + step]
        cuda.syncthreads()
    if rank == 0:
        sums[cuda.blockIdx.x] = tile[0]


x = (np.arange(THREADS) % 1000).astype(np.float32)
rates = []
for _ in range(5):
    sums, start = np.zeros(THREADS // 256, np.float32), time.process_time()
    tree_sum[THREADS // 256, 256](x, sums)
    rates.append(THREADS / (time.process_time() - start))
    assert (sums == x.reshape(-1, 256).sum(axis=1)).all()
rates.sort()
print(f"numba: {rates[2]:.0f} threads per CPU second ({rates[0]:.0f} to {rates[4]:.0f})")
