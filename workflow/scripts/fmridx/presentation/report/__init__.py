"""The report: what its pages say, from the stored results. The templates lie in workflow/report."""
