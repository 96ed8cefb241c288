# The LLE paper: its sites, the split sizes of its Table II, and its settings. See docs/papers.md.
# The paper's subject lists are not available, so the splits are drawn from the seed.
cohorts:
  Peking_3:
    source: adhd200
    site: Peking_3
    holdout: {train: {patients: 15, controls: 15}, test: {patients: 4, controls: 8}}
    published: Peking_3
  COBRE:
    source: cobre
    holdout: {train: {patients: 25, controls: 26}, test: {patients: 10, controls: 10}}
    published: COBRE
  Stanford:
    source: abide
    site: STANFORD
    scans: bold
    holdout: {train: {patients: 15, controls: 15}, test: {patients: 5, controls: 5}}
    published: Stanford
  UM_2:
    source: abide
    site: UM_2
    scans: bold
    holdout: {train: {patients: 7, controls: 13}, test: {patients: 4, controls: 6}}
    published: UM_2
  # MCIC is given on request only. Once you have it as a sheet:
  # MRN:
  #   source: sheet
  #   sheet: mcic/subjects.tsv
  #   control: control
  #   holdout: {train: {patients: 13, controls: 17}, test: {patients: 7, controls: 9}}
  #   published: MRN
  # Any other site is one more line:
  # Yale: {source: abide, site: YALE, scans: bold}

analyses:
  lle: {features: lle, classifier: volume_lda, protocol: holdout}
  pca: {features: pca, classifier: volume_lda, protocol: holdout, headline: false}
  original: {features: original, classifier: volume_lda, protocol: holdout, headline: false}

primary: lle
papers: true

lle: {radius: 2, regularization: 0, alignment: sign}
max_components: 300
volume_lda: {correction: false}
