"""Small statistics that several stages share."""

LEVEL = 0.05  # of every significance test that fmridx reports
