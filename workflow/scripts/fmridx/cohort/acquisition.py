"""What the report says of a cohort's scans: their space and atlas, the denoising applied, and any warnings."""

from collections import Counter
from pathlib import Path

from fmridx.cohort.denoising import Band
from fmridx.cohort.members import Member
from fmridx.sources.listing import Listing, Settings
from fmridx.sources.reading.bids import entities

STRONG_DRIFT = 0.3  # of a run's variance
STRONG_SPIKE = 0.75  # likewise
LITTLE_FREEDOM = 10  # degrees of freedom, over all of a subject's runs
ATLAS_SPACE = "MNI152NLin6Asym"  # the built-in atlases lie in or near it
BUILT_IN = {"aal_roi_atlas": "AAL", "harvard_oxford-": "Harvard-Oxford", "atl-Anatom": "Diedrichsen's cerebellum"}
REGRESSORS = {
    "motion": "24 motion terms",
    "simple": "24 motion terms and the white matter and CSF means",
    "compcor": "24 motion terms and five CompCor components",
    "all": "every column of the confounds file",
    "none": "",
}


def describe_acquisition(listing: Listing, members: list[Member]) -> Settings:
    runs = [seen.run for member in members for seen in member.runs]
    spaces = sorted({run.space for run in runs if run.space})
    atlas, atlas_space = _atlas(Path(listing.atlas)) if listing.atlas else (None, None)
    return {
        "space": ", ".join(spaces) or None,
        "atlas": atlas or ", ".join(sorted({run.atlas for run in runs if run.atlas})) or None,
        "atlas_space": atlas_space,
        "denoising": [{"text": text, "subjects": n} for text, n in Counter(map(_denoising, members)).most_common()],
        "notes": listing.notes + _space_notes(spaces, atlas_space) + _run_notes(members),
    }


def _atlas(path: Path) -> tuple[str, str | None]:
    """Its name, and its space if that is known."""
    for start, name in BUILT_IN.items():
        if path.name.startswith(start):
            return name, ATLAS_SPACE
    return path.name, entities(path).get("space") or entities(path).get("tpl")


def _denoising(member: Member) -> str:
    if not (settings := member.denoise) or member.kind == "matrix":
        marked = any(seen.run.outliers for seen in member.runs)
        return "Used as given" + ", without the volumes that XCP-D marks as outliers" * marked + "."
    band = Band.of(settings, member.tr)
    regressors = filter(None, [REGRESSORS[settings["strategy"]], "the global signal" * settings["global_signal"]])
    steps = [
        "Detrended",
        band.high_pass and f"high-pass filtered at {band.high_pass:g} Hz",
        band.low_pass and f"low-pass filtered at {band.low_pass:g} Hz",
        (regressed := ", and ".join(regressors)) and f"regressed on {regressed}",
        settings["scrub"] and f"scrubbed of volumes that moved over {settings['scrub']:g} mm",
    ]
    return "; ".join(str(step) for step in steps if step) + "."


def _space_notes(spaces: list[str], atlas_space: str | None) -> list[str]:
    notes = [f"The scans lie in different spaces: {', '.join(spaces)}."] * (len(spaces) > 1)
    if atlas_space and (others := [space for space in spaces if not atlas_space.startswith(space)]):
        notes.append(
            f"The atlas lies in {atlas_space}, and scans in {', '.join(others)}. It was placed by its affine alone, "
            "so the regions' borders are less exact than with an atlas in the scans' own space."
        )
    return notes


def _run_notes(members: list[Member]) -> list[str]:
    affected = {
        "Strong drift dominates the signals of {}, and makes all regions correlate. If they were never denoised, set "
        "the cohort's `denoise: true`, with `denoise: {{strategy: none}}` if there are no confounds.": [
            m for m in members if not m.denoise and any(run.drift > STRONG_DRIFT for run in m.runs)
        ],
        f"Denoising leaves fewer than {LITTLE_FREEDOM} degrees of freedom to {{}}, so their correlations are mostly "
        "noise. Widen the band, or use fewer regressors.": [
            m for m in members if m.denoise and sum(run.freedom for run in m.runs) < LITTLE_FREEDOM
        ],
        "One volume holds most of the variance in {}, and can make all regions correlate. Scrub or delete it.": [
            m for m in members if any(run.spike > STRONG_SPIKE for run in m.runs)
        ],
        "Voxels that are NaN or infinite in some volumes were left out of the scans of {}.": [
            m for m in members if any(run.holes for run in m.runs)
        ],
        "Runs with too few volumes or degrees of freedom left were dropped from {}.": [
            m for m in members if len(m.runs) < len(m.subject.runs)
        ],
    }
    return [note.format(_name_some(some)) for note, some in affected.items() if some]


def _name_some(members: list[Member]) -> str:
    names = ", ".join(member.subject.id for member in members[:3]) + ", ..." * (len(members) > 3)
    return f"{len(members)} subject{'s' * (len(members) > 1)} ({names})"
