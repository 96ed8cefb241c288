# The settings of analyses and methods. Those of cohorts and sources are in inputs.schema.yaml.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  seed:
    description: Seeds folds, splits, permutations and random graphs.
    type: integer
    minimum: 0
    default: 0
  covariates:
    description: >-
      Columns of the subject table for the `covariates` features, the adjusted edge tests and the verdict.
      Of the default three, those that a cohort lacks are left out.
    type: array
    items: {type: string}
    default: [age, sex, motion]
  analyses:
    description: The analyses, by name. Without any, each cohort gets the default set for its kind of data.
    type: object
    default: {}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        features:
          description: >-
            One feature set or a list of them; `{table: FILE}` is your own, with one row a subject. `causal_direct` is
            B, `causal` adds both noise features, `causal_2` is B + B², `causal_3` adds B³, and `causal_total` sums all
            paths.
          type: array
          default: []
          uniqueItems: true
          items: # the names of feature sets, classifiers and protocols are added from their tables
            type: [string, object]
            additionalProperties: false
            required: [table]
            properties:
              table: {type: string}
        classifier:
          description: >-
            A name, or your own scikit-learn estimator. `volume_lda` takes one of `lle`, `pca` and `original`, and the
            others take the rest. `ridge` needs a `target`.
          type: [string, object, "null"]
          default: null
          additionalProperties: false
          required: [import]
          properties:
            import: {description: "Its class, such as `sklearn.svm.SVC`.", type: string}
            params: {description: Its parameters., type: object, default: {}}
            grid: {description: "Lists of values to tune on inner folds, by parameter.", type: object, default: {}}
        target:
          description: A numeric column to predict, in place of the diagnosis.
          type: [string, "null"]
          default: null
        model:
          description: A frozen model's file, in place of `features` and `classifier`.
          type: [string, "null"]
          default: null
        protocol:
          description: How subjects are held out.
          default: kfold
        train:
          description: The cohort to train on, under `transfer`.
          type: [string, "null"]
          default: null
        cohorts:
          description: The cohorts to score. By default, every cohort that suits the analysis.
          type: array
          items: {type: string}
          default: []
        adjust:
          description: In place of the study's `adjust`.
          type: [array, "null"]
          items: {type: string}
          default: null
        harmonise:
          description: In place of the study's `harmonise`.
          type: [boolean, "null"]
          default: null
        repeats:
          description: >-
            Repeats with other seeds, whose scores are averaged. By default `kfold.repeats`; for `forward_svm` under
            `loo` and `leave_site_out`, enough for 400 scores, and at most 8; otherwise 1.
          type: [integer, "null"]
          minimum: 1
          default: null
        headline:
          description: Whether the analysis gets a permutation test and, if it selects features, a leakage audit.
          type: boolean
          default: true
  primary:
    description: >-
      The analysis named in advance as the test of the study. Its p-value stands uncorrected, and the others are
      corrected together. The default analyses have `tangent`, or `reho` without regions.
    type: [string, "null"]
    default: null
  baselines:
    description: Whether the report adds the standard model and the covariates alone beside the analyses.
    type: boolean
    default: true
  papers:
    description: >-
      Whether the default target also makes the two papers' tables and figures, which are of two groups only, and shows
      them in the report. The target `paper_tables` makes them regardless.
    type: boolean
    default: false
  describe:
    description: Further columns for the participants table, such as IQ, which are not treated as confounds.
    type: array
    items: {type: string}
    default: []
  adjust:
    description: >-
      Columns, such as `site` and `age`, to regress out of the features, fitted on training subjects.
      Not for `volume_lda`.
    type: array
    items: {type: string}
    default: []
  harmonise:
    description: Whether ComBat takes the sites out of the features, fitted on training subjects. Not for `volume_lda`.
    type: boolean
    default: false
  prevalence:
    description: The share of patients at which probabilities and predictive values are given. By default the sample's.
    type: [number, "null"]
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: null
  variants:
    description: >-
      Named changes, under each of which the primary analysis runs again. Each holds settings of the study, of
      analyses or of cohorts, as in `{strict: {max_motion: 0.2}}`.
    type: object
    default: {}
    additionalProperties: {type: object}
  low_motion_variant:
    description: Whether the primary analysis also runs without those who move most, where motion is known.
    type: boolean
    default: true
  learning_curve:
    description: Whether the primary analysis also runs with smaller training sets.
    type: boolean
    default: true
  effect:
    description: The true score that the study hopes to detect, for its power.
    type: object
    additionalProperties: false
    default: {}
    properties:
      auc: {description: For a diagnosis., type: number, exclusiveMinimum: 0.5, exclusiveMaximum: 1, default: 0.7}
      r: {description: For a numeric target., type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.3}
  kfold:
    description: The `kfold` protocol.
    type: object
    additionalProperties: false
    default: {}
    properties:
      folds:
        description: Folds, stratified by site and group.
        type: integer
        minimum: 2
        default: 10
      repeats:
        description: Repeats, each with another seed. By default 2 to 5, for about 300 held-out scores.
        type: [integer, "null"]
        minimum: 1
        default: null
  permutations:
    description: >-
      Label shuffles for each headline analysis; 0 turns the test off. The least p is 1 / (this + 1). By default 999,
      or 99 under `loo`, for cross-validated classifiers other than `logistic` and `ridge`, and for the default
      analyses other than the primary one.
    type: [integer, "null"]
    minimum: 0
    maximum: 100000
    default: null
  two_step:
    description: The two-step causal fit.
    type: object
    additionalProperties: false
    default: {}
    properties:
      skeleton:
        description: Step 1, by adaptive lasso or by the fast adjacency search.
        enum: [lasso, fas]
        default: lasso
      skeleton_penalty:
        description: The adaptive lasso's λ. The paper has 0.01.
        type: number
        exclusiveMinimum: 0
        default: 3.0
      skeleton_threshold:
        description: The least absolute coefficient that keeps a pair of regions.
        type: number
        minimum: 0
        default: 0.01
      sparsity:
        description: Step 2's λ, the pull of each influence towards zero.
        type: number
        minimum: 0
        default: 0.5
      fusion:
        description: Step 2's γ, the pull of the subjects towards one another.
        type: number
        minimum: 0
        default: 1.0
      fusion_over:
        description: "`mean` keeps that pull the same at any cohort size; `sum` is the paper's, which grows with it."
        enum: [mean, sum]
        default: mean
      max_iter:
        description: The most likelihood evaluations.
        type: integer
        minimum: 1
        default: 1000
      transfer:
        description: >-
          Under `transfer`, `transform` passes each new scan through the training cohort's fit; `refit` fits the
          scored cohort on its own, as the paper does, and standardises it on its own. Neither uses its labels.
        enum: [transform, refit]
        default: transform
  forward_svm:
    description: The `forward_svm` classifier.
    type: object
    additionalProperties: false
    default: {}
    properties:
      alpha:
        description: The t-test's level.
        type: number
        exclusiveMinimum: 0
        maximum: 1
        default: 0.05
      cv:
        description: Inner folds that judge each candidate.
        type: integer
        minimum: 2
        default: 5
  lle:
    description: The voxel embedding.
    type: object
    additionalProperties: false
    default: {}
    properties:
      radius:
        description: A voxel's neighbours fill the cube of this radius, in voxels. At most 4.
        type: integer
        minimum: 1
        default: 2
      regularization:
        description: ξ as a share of the local Gram matrix's trace. 0 is the paper's pseudo-inverse.
        type: number
        minimum: 0
        default: 0.001
      alignment:
        description: How modes are matched across subjects. Without alignment the method scores at chance.
        enum: [procrustes, sign, none]
        default: procrustes
  max_components:
    description: The largest d for `lle`, `pca` and `original`. The shortest training run caps it.
    type: integer
    minimum: 1
    default: 100
  volume_lda:
    description: The `volume_lda` classifier.
    type: object
    additionalProperties: false
    default: {}
    properties:
      grid:
        description: Values of d to try, on a log scale from 1 to the largest.
        type: integer
        minimum: 1
        default: 8
      correction:
        description: Whether to remove the plain rule's lean towards the larger group. The paper does not.
        type: boolean
        default: true
  biomarkers:
    description: Group statistics.
    type: object
    additionalProperties: false
    default: {}
    properties:
      seed_region:
        description: Figure 4 shows the influences of the regions whose names start with this.
        type: string
        default: Frontal_Med_Orb
      shuffles:
        description: Label shuffles behind the family-wise p-values, and behind the tests of the paper's findings.
        type: integer
        minimum: 19
        maximum: 100000
        default: 999
      splits:
        description: Random half splits that judge how stable each direction is.
        type: integer
        minimum: 1
        default: 100
      voxel_atlases:
        description: >-
          Atlases in which to count significant voxels: `harvard_oxford`, `cerebellum`, `aal` or label images.
          A simulated cohort uses its own.
        type: array
        items: {type: string}
        default: [harvard_oxford, cerebellum]
