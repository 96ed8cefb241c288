# One row of a subject sheet. `aliases` are other headings for a column, used when its own is absent;
# `synonyms` are other spellings of a value. Letter case and a heading's punctuation never matter.
# Other columns are carried along.
type: object
required: [subject]
properties:
  subject:
    description: The subject's ID. A `sub-` prefix and leading zeros do not tell subjects apart.
    type: string
    aliases: [participant_id, subject_id, participant, sub_id, id, scandir_id, scandirid, subjectid, subj_id, subjid, subj, sub, src_subject_id]
  group:
    description: The diagnosis. Leave the column out for a cohort that is only to be scored.
    type: string
    aliases: [diagnosis, dx, dx_group]
  timeseries:
    description: The file of region series, relative to the sheet.
    type: string
    format: path
    aliases: [time_series]
  bold:
    description: The 4D NIfTI scan, relative to the sheet.
    type: string
    format: path
  session:
    description: Tells a subject's rows apart, together with `run`.
    type: string
  run:
    description: Tells a subject's rows apart. The runs are combined into one subject.
    type: string
  family:
    description: Subjects of one family stay together in every split.
    type: string
    aliases: [family_id, fam_id, rel_family_id]
  site:
    description: The scanner or site.
    type: string
    aliases: [site_id, site_name, center, centre, scan_site, scanning_site, scanning_center, scanning_centre, site_code, site_id_l, study_site, acquisition_site, institution]
  age:
    description: Age in years.
    type: number
    minimum: 0
    maximum: 130
    aliases: [age_at_scan, scan_age, age_scan, age_at_mri, mri_age, age_years, age_in_years, age_yrs, age_in_yrs, age_yr, age_y, current_age, age_at_scan_years, age_at_visit, age_at_scanning]
  sex:
    description: Any coding; `m` and `f` are read as `male` and `female`.
    type: string
    aliases: [gender, biological_sex, sex_at_birth, sex_assigned_at_birth, ptgender, sex_m_f, gender_m_f, m_f]
    synonyms: {m: male, f: female, male: male, female: female}
  motion:
    description: Mean framewise displacement in millimetres. By default it comes from the confounds.
    type: number
    minimum: 0
    maximum: 100
    aliases: [mean_fd, func_mean_fd, fd_mean, fd, mean_fd_mm, fd_mm, mean_framewise_displacement, framewise_displacement, mean_fd_power, mean_fd_jenkinson, avg_fd, mfd, head_motion, mean_motion, average_fd, fd_avg, fd_power, fd_jenkinson]
  tr:
    description: The repetition time in seconds.
    type: number
    minimum: 0.01
    maximum: 30
  mask:
    description: The run's brain mask, relative to the sheet.
    type: string
    format: path
  confounds:
    description: The run's confounds, one row a volume, relative to the sheet.
    type: string
    format: path
  partition:
    description: The subject's side under the `holdout` protocol; blank means unused.
    type: string
    enum: [train, holdout, unused]
    synonyms: {train: train, training: train, holdout: holdout, hold-out: holdout, test: holdout, testing: holdout, unused: unused}
