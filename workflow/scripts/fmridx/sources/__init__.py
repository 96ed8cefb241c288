"""Sources: each one lists a cohort's subjects and their files, as a `Listing`.

The modules here are the sources. The folders hold their four jobs: reading, choosing, downloading and simulating.
"""
