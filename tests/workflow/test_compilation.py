"""Compiled code gives the same bits whether it is fresh or cached, shared between jobs, or cannot be cached."""

import os
import subprocess
import sys

JOB = """
import hashlib, numpy as np
from fmridx.features.lle.embedding import lle_modes, reference_modes
mask, waveforms = np.ones((7, 7, 7), bool), np.random.default_rng(0).normal(size=(40, 343))
modes = [lle_modes(waveforms, mask, reference_modes(mask, 2, 5), 5, 2, xi) for xi in (0, 1e-3)]
print(hashlib.sha256(np.array(modes)).hexdigest())
"""


def start(code, **variables):
    return subprocess.Popen([sys.executable, "-c", code], env=os.environ | variables, stdout=subprocess.PIPE)


def test_jobs_that_compile_at_once_and_one_that_finds_their_cache_agree(tmp_path):
    together = [start(JOB, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    digests = [job.communicate()[0] for job in together]
    assert list(tmp_path.rglob("*.nbc"))
    digests.append(start(JOB, NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0])
    assert len(digests[0]) > 60 and len(set(digests)) == 1


def test_a_kernel_runs_with_nowhere_to_cache():
    assert start("from fmridx.jit import kernel\nprint(kernel(lambda x: x + 1)(1))").communicate()[0] == b"2\n"
