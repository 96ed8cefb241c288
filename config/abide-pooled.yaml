# All of ABIDE I as one cohort: the standard model, ours, and the covariates alone.
cohorts:
  abide: {source: abide}

analyses:
  tangent: {features: tangent, classifier: logistic}
  combined: {features: [causal, tangent], classifier: logistic, headline: false}
  causal: {features: causal, classifier: logistic, headline: false}
  covariates: {features: covariates, classifier: logistic, headline: false}
  tangent_new_site: {features: tangent, classifier: logistic, protocol: leave_site_out, headline: false}

primary: tangent
kfold: {repeats: 2}

variants:
  still: {max_motion: 0.2, permutations: 99}
  adjusted: {adjust: [site, age, sex, motion], permutations: 99}
  combat: {harmonise: true, permutations: 99}
