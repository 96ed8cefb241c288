# Your study. Check it with `fmridx cohorts --cores 2`, then run it with `fmridx --cores 4`.
cohorts:
  mine:
    source: sheet
    sheet: subjects.tsv # for 4D scans, rename its `timeseries` column to `bold`
    control: control # the controls' value in the `group` column

covariates: [age, sex, motion]

# Without `analyses`, a default set runs. To name your own:
# analyses:
#   tangent: {features: tangent, classifier: logistic}
# primary: tangent
