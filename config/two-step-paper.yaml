# The two-step paper: its subjects and its settings. See docs/papers.md.
cohorts:
  NYU: {source: abide, site: NYU, subjects: two-step-subjects.tsv, published: NYU}
  UM: {source: abide, site: UM_1, subjects: two-step-subjects.tsv, published: UM}
  USM: {source: abide, site: USM, subjects: two-step-subjects.tsv, published: USM}

abide: {pipeline: ccs, strategy: filt_global} # the paper names no strategy

analyses:
  # Table 1
  causal: {features: causal, classifier: forward_svm, protocol: loo}
  correlation: {features: correlation, classifier: forward_svm, protocol: loo}
  partial_correlation: {features: partial_correlation, classifier: forward_svm, protocol: loo, headline: false}
  # Table 2
  causal_direct: {features: causal_direct, classifier: forward_svm, protocol: loo, headline: false}
  noise_variance: {features: noise_variance, classifier: forward_svm, protocol: loo, headline: false}
  noise_spectrum: {features: noise_spectrum, classifier: forward_svm, protocol: loo, headline: false}
  # Table 3
  from_NYU: {features: causal, classifier: forward_svm, protocol: transfer, repeats: 10, train: NYU, headline: false}
  from_UM: {features: causal, classifier: forward_svm, protocol: transfer, repeats: 10, train: UM, headline: false}
  from_USM: {features: causal, classifier: forward_svm, protocol: transfer, repeats: 10, train: USM, headline: false}

primary: causal
papers: true

two_step:
  skeleton_penalty: 0.01
  skeleton_threshold: 0.01
  sparsity: 0.5
  fusion: 0.5
  fusion_over: sum
  transfer: refit
