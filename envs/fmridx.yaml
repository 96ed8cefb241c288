# What the jobs need under `--sdm conda`. fmridx itself comes from beside the scripts.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - charset-normalizer=3.5
  - jinja2=3.1
  - jsonschema=4.26
  - matplotlib-base=3.11
  - nibabel=5.4
  - nilearn=0.14
  - numba=0.68
  - numpy=2.5
  - openpyxl=3.1
  - pandas=3.0
  - pillow>=10
  - pyyaml=6.0
  - requests=2.34
  - scikit-learn=1.9
  - scipy=1.18
  - threadpoolctl=3.7
  - tqdm=4.70
