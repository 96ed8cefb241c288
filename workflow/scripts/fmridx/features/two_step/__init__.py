"""The two-step estimator of cyclic causal influences between regions."""
