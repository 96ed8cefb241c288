usage:
  mandatory-flags:
    desc: None. Without a config of your own, the workflow runs its simulated demo.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
