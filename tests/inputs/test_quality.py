"""Quality control, against scipy."""

import numpy as np
import pandas as pd
from scipy import stats

from fmridx.cohort.quality import motion_dependence, region_coverage
from tests.inputs.synthetic import series


def test_coverage_and_motion_dependence():
    motion = np.random.default_rng(0).uniform(0.05, 0.5, 30)
    scans = [series(i, 60, 5) + 4 * m * series(99 + i, 60, 1) * [1, 1, 1, 0, 0] for i, m in enumerate(motion)]
    scans[3][:, 1], motion[7] = np.nan, np.nan
    regions = pd.DataFrame({"label": range(5), "name": list("abcde")})
    assert list(region_coverage(scans, regions)["empty"]) == [0, 1, 0, 0, 0]
    edges = np.array([np.corrcoef(x.T)[np.triu_indices(5, 1)] for x in scans]).T
    tests = [stats.pearsonr(edge[known], motion[known]) for edge in edges for known in [np.isfinite(edge + motion)]]
    found = motion_dependence(scans, motion)
    np.testing.assert_allclose(found["r"], [test.statistic for test in tests])
    assert found["share_significant"] == np.mean([test.pvalue < 0.05 for test in tests]) >= 0.3
    for flat in (np.nan, 0.1):
        assert np.isnan(motion_dependence(scans, np.full(30, flat))["median_abs_r"])
