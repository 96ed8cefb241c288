# The demo: a simulated study with a known graph and known group differences. It needs no network.
cohorts:
  simulated: # small 4D scans from two sites
    source: simulated
  replication: # region series from new subjects
    source: simulated
    scans: series
    simulation: {sites: 1, seed: 1}

analyses:
  # The two-step paper
  causal: {features: causal, classifier: forward_svm}
  correlation: {features: correlation, classifier: forward_svm, headline: false}
  partial_correlation: {features: partial_correlation, classifier: forward_svm, headline: false, cohorts: [simulated]}
  causal_direct: {features: causal_direct, classifier: forward_svm, headline: false, cohorts: [simulated]}
  noise_variance: {features: noise_variance, classifier: forward_svm, headline: false, cohorts: [simulated]}
  noise_spectrum: {features: noise_spectrum, classifier: forward_svm, headline: false, cohorts: [simulated]}
  causal_transfer: {features: causal, classifier: forward_svm, protocol: transfer, train: simulated, headline: false}
  # The LLE paper
  lle: {features: lle, classifier: volume_lda, protocol: holdout}
  pca: {features: pca, classifier: volume_lda, protocol: holdout, headline: false}
  original: {features: original, classifier: volume_lda, protocol: holdout, headline: false}
  # Our combined model, and the baselines
  combined: {features: [causal, tangent], classifier: logistic}
  tangent: {features: tangent, classifier: logistic, headline: false}
  covariates: {features: covariates, classifier: logistic, headline: false}

primary: combined
permutations: 99
papers: true
kfold: {repeats: 2}
max_components: 30
biomarkers: {seed_region: Region_01}
