# The settings of sources and cohorts. They are merged into the config's schema.
properties:
  cohorts:
    description: The cohorts to study, by name.
    type: object
    default: {}
    additionalProperties:
      description: One cohort.
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source:
          description: Where the subjects come from.
          enum: [abide, adhd200, cobre, sheet, fmriprep, xcpd, simulated, pooled]
          default: null
        sheet:
          description: The subject sheet (`sheet`), or the participants table (`fmriprep` and `xcpd`; by default `participants.tsv` in the folder).
          type: [string, "null"]
          default: null
        folder:
          description: The derivatives folder (`fmriprep`, `xcpd`), or your copy of a site's Athena release (`adhd200`).
          type: [string, "null"]
          default: null
        group_column:
          description: The column of the sheet, the participants table or ABIDE's table that holds the groups to compare.
          type: string
          default: group
        columns:
          description: 'Your heading for any column of the sheet or participants table, as in `{subject: Code, age: Alter}`. Null means that it has none.'
          type: object
          default: {}
          additionalProperties:
            description: A heading.
            type: [string, "null"]
        missing:
          description: Further codes that mark a missing value in the sheet or participants table, such as `[-1, 99]`.
          type: array
          items: {type: string}
          default: []
        control:
          description: The group that counts as controls. Public sources know theirs.
          type: [string, "null"]
          default: null
        patient:
          description: The group or groups that count as patients, needed when there are more than two. Other groups are excluded.
          type: [string, array, "null"]
          items: {type: string}
          default: null
        contrasts:
          description: Several named comparisons, in place of `patient`. Each is reported as the cohort `COHORT.NAME`.
          type: object
          default: {}
          additionalProperties:
            type: object
            additionalProperties: false
            required: [patient]
            properties:
              patient: {description: Its patients' group or groups., type: array, minItems: 1, items: {type: string}}
              control: {description: Its controls' group; by default the cohort's., type: [string, "null"], default: null}
        site:
          description: Keep only this site, or these sites. `adhd200` needs it.
          type: [string, array, "null"]
          minItems: 1
          items: {type: string}
          default: null
        subjects:
          description: Keep only these subjects, given as a list of IDs or as a file of them.
          type: [string, array, "null"]
          items: {type: string}
          default: null
        sample:
          description: ABIDE's usual samples. `all` is every subject with a file, `named` the 1,035 with a file name in the table, `quality_checked` the 871 that pass the raters, and `low_motion` the 884 with mean displacement under 0.2 mm.
          enum: [all, named, quality_checked, low_motion]
          default: all
        scans:
          description: Use region series or 4D scans. ABIDE gives series unless told otherwise; a sheet needs this only if it has both columns.
          enum: [series, bold, null]
          default: null
        layout:
          description: What a sheet's `timeseries` files hold. Series are `time_by_region` or `region_by_time`, and ready-made matrices `correlation` or `fisher_z`. By default, files that look like anything but `time_by_region` are refused.
          enum: [time_by_region, region_by_time, correlation, fisher_z, null]
          default: null
        filter:
          description: 'Keep subjects by any column: a value, a list of values, or a range, as in `{sex: female, age: {min: 8, max: 18}}`.'
          type: object
          default: {}
          additionalProperties:
            description: A value, a list of values, or an inclusive range with `min`, `max` or both.
            type: [string, number, boolean, array, object]
        regions:
          description: What the columns of the series are, either `aal`, `schaefer100` to `schaefer1000`, or a table with one row a region, with `name` and optionally `label`, `x`, `y`, `z` and `network`.
          type: [string, "null"]
          default: null
        atlas:
          description: The atlas over which 4D scans are averaged, one of `aal`, `harvard_oxford`, `cerebellum`, `schaefer100` to `schaefer1000`, the path of a label image, or `none`.
          type: string
          default: aal
        mask:
          description: A fixed brain mask for 4D scans, in place of the one computed from the cohort. Adding a subject then redoes no other subject.
          type: [string, "null"]
          default: null
        tr:
          description: The repetition time in seconds, for scans that have none in the sheet. It overrides sidecars and image headers.
          type: [number, "null"]
          exclusiveMinimum: 0
          maximum: 30
          default: null
        denoise:
          description: Whether to denoise. By default, exactly the sources that come without it are denoised (`fmriprep`, `adhd200`, `cobre`, and a sheet with a `confounds` column).
          type: [boolean, "null"]
          default: null
        space:
          description: The output space to read from a derivatives folder, if it has not exactly one MNI152 space.
          type: [string, "null"]
          default: null
        resolution:
          description: The `res-` label to read from a derivatives folder that has several.
          type: [string, integer, "null"]
          default: null
        task:
          description: The task to read from a derivatives folder that has several.
          type: [string, "null"]
          default: null
        session:
          description: The session to read from a derivatives folder. By default, all of a subject's sessions are combined.
          type: [string, integer, "null"]
          default: null
        parcellation:
          description: The atlas to read from an XCP-D folder that has several, such as `4S156Parcels`, or that of the Athena series (by default `aal`).
          type: [string, "null"]
          default: null
        entities:
          description: 'The version of each scan to read from a derivatives folder that has several, by the keys in their names, as in `{acq: mb, rec: norm}`.'
          type: object
          default: {}
          additionalProperties:
            description: A label, `none` for names without the key, or a list of labels to join as runs.
            type: [string, integer, array]
        holdout:
          description: The sizes of the seeded split for the `holdout` protocol. By default the sheet's `partition` column decides, or else about 30% of each site and group is held out.
          type: [object, "null"]
          default: null
          additionalProperties: false
          required: [train, test]
          properties:
            train:
              description: The training subjects.
              type: object
              default: null
              additionalProperties: false
              required: [patients, controls]
              properties:
                patients: {description: Patients to train on., type: integer, minimum: 1, default: null}
                controls: {description: Controls to train on., type: integer, minimum: 1, default: null}
            test:
              description: The held-out subjects. A cohort that is too small keeps its training sizes and holds out fewer.
              type: object
              default: null
              additionalProperties: false
              required: [patients, controls]
              properties:
                patients: {description: Patients to hold out., type: integer, minimum: 1, default: null}
                controls: {description: Controls to hold out., type: integer, minimum: 1, default: null}
        cohorts:
          description: The cohorts that a `pooled` cohort joins.
          type: [array, "null"]
          items: {type: string}
          minItems: 1
          uniqueItems: true
          default: null
        published:
          description: The row of the papers' tables to show beside this cohort's results.
          type: [string, "null"]
          default: null
        simulation:
          description: The study that the `simulated` source draws.
          type: object
          default: {}
          additionalProperties: false
          properties:
            subjects: {description: The number of subjects., type: integer, minimum: 4, default: 40}
            sites: {description: The number of sites., type: integer, minimum: 1, default: 2}
            regions: {description: The number of regions., type: integer, minimum: 4, default: 12}
            time_points: {description: The length of each scan., type: integer, minimum: 20, default: 150}
            effect:
              description: The size of the planted group difference; 0 gives none.
              type: number
              minimum: 0
              default: 1.0
            confound:
              description: What else differs between the groups.
              enum: [none, site, motion]
              default: none
            seed: {description: The seed of the simulation., type: integer, minimum: 0, default: 0}
  abide:
    description: Which version of ABIDE I Preprocessed to use.
    type: object
    default: {}
    additionalProperties: false
    properties:
      pipeline:
        description: The preprocessing pipeline.
        enum: [ccs, cpac, dparsf, niak]
        default: ccs
      strategy:
        description: With or without band-pass filtering and global signal regression.
        enum: [filt_global, filt_noglobal, nofilt_global, nofilt_noglobal]
        default: filt_global
      atlas:
        description: The atlas of the region series.
        enum: [aal, cc200, cc400, dosenbach160, ez, ho, tt]
        default: aal
  adhd200:
    description: Where ADHD-200's scans lie in the fcp-indi bucket.
    type: object
    default: {}
    additionalProperties: false
    properties:
      prefix:
        description: The folder of fMRIPrep outputs, with one `sub-` folder a subject.
        type: string
        default: data/Projects/ADHD200/Outputs/fmriprep/fmriprep
      space:
        description: The output space of the scans.
        type: string
        default: MNI152NLin2009cAsym
  mirrors:
    description: A URL or a folder in place of each public service.
    type: object
    default: {}
    additionalProperties: false
    properties:
      fcp_indi:
        description: The bucket that holds ABIDE, ADHD-200 and the AAL atlas.
        type: string
        default: https://fcp-indi.s3.amazonaws.com
      figshare:
        description: The API that lists COBRE's files, or a folder that holds those files.
        type: string
        default: https://api.figshare.com
      nitrc:
        description: The host of the Harvard-Oxford atlas.
        type: string
        default: https://www.nitrc.org
      github:
        description: The host of the cerebellum and Schaefer atlases.
        type: string
        default: https://raw.githubusercontent.com
  cache:
    description: The folder for downloads. Several studies can share one, even while they run.
    type: string
    default: cache
  denoise:
    description: How the cohorts that are denoised here are denoised.
    type: object
    default: {}
    additionalProperties: false
    properties:
      strategy:
        description: The confounds to regress out. `simple` is 24 motion terms with the white matter and CSF means, `compcor` 24 motion terms with five CompCor components, `motion` those terms alone, and `all` every column of the confounds file.
        enum: [simple, compcor, motion, all, none]
        default: simple
      global_signal:
        description: Also regress out the global signal.
        type: boolean
        default: false
      high_pass:
        description: The lower edge of the band-pass filter in Hz, or 0 for none.
        type: number
        minimum: 0
        default: 0.01
      low_pass:
        description: The upper edge of the band-pass filter in Hz, or 0 for none.
        type: number
        minimum: 0
        default: 0.1
      scrub:
        description: Drop the volumes whose framewise displacement exceeds this many millimetres, or null to keep all.
        type: [number, "null"]
        exclusiveMinimum: 0
        default: null
  max_motion:
    description: Exclude subjects whose mean framewise displacement exceeds this many millimetres.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  min_minutes:
    description: Exclude subjects with fewer minutes of data than this, counted after scrubbing.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
