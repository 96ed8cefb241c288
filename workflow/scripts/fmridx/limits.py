"""How large an input may be, and the memory that it needs. The Snakefile imports this, so it stays light."""

import math

from fmridx.errors import InputError

MAX_SUBJECTS = 10_000
MAX_REGIONS = 1_200
MAX_VOXELS = 1_000_000
MAX_RADIUS = 4
MAX_SCAN_GRID = 25_000_000  # voxels in one volume of a 4D scan; a whole head at 0.7 mm has 21 million
MAX_VOLUME_GRID = 100_000_000  # in a mask or an atlas
MAX_SCAN_VALUES = 10_000_000_000
MAX_TABLE_VALUES = 25_000_000  # in one file of series: the most regions, over 20,000 time points


def check_image(name: str, shape: tuple[int, ...]) -> None:
    """Refuse an image beyond the limits, from its header alone."""
    voxels, values = math.prod(shape[:3]), math.prod(shape)
    most = MAX_SCAN_GRID if values > voxels else MAX_VOLUME_GRID
    if voxels > most or values > MAX_SCAN_VALUES:
        raise InputError(
            f"{name} has {' x '.join(map(str, shape))} values. The limits are {most:,} voxels a volume and "
            f"{MAX_SCAN_VALUES:,} values in all: crop it, or resample it to larger voxels."
        )


def check_table(name: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_TABLE_VALUES:
        raise InputError(
            f"{name} has {' x '.join(f'{size:,}' for size in shape)} values. The limits are {MAX_TABLE_VALUES:,} "
            f"values a file and {MAX_REGIONS:,} regions: average voxels or vertices over an atlas."
        )


def embedding_megabytes(voxels: int, radius: int, n_components: int, time_points: int) -> int:
    """The peak memory of one subject's embedding: the interpreter, the input, and the hungriest stage."""
    modes = 1.2 * n_components + 24
    pairs = (4 * radius + 1) ** 3 / 2
    tile = (4 * radius + 2) ** 3
    stages = (8 * time_points + 8 * pairs, 12 * pairs, 4 * pairs + 5.5 * tile, 5.5 * tile + 12 * modes)
    return round(300 + voxels * (8 * time_points + 4 * modes + max(stages)) / 2**20)


def check_embedding(voxels: int, radius: int, n_components: int, time_points: int) -> None:
    """Refuse an embedding beyond the limits, before anything is allocated."""
    if voxels > MAX_VOXELS or radius > MAX_RADIUS:
        gigabytes = embedding_megabytes(voxels, radius, n_components, time_points) / 1024
        raise InputError(
            f"Embedding {voxels:,} voxels at radius {radius} would need about {gigabytes:,.1f} GB. "
            f"The limits are {MAX_VOXELS:,} voxels and radius {MAX_RADIUS}: "
            "use a brain mask, larger voxels or a smaller radius."
        )


def check_voxels(cohort: str, voxels: int) -> None:
    if voxels > MAX_VOXELS:
        raise InputError(
            f"Cohort {cohort}: the scans share about {voxels:,} voxels, and the limit for `lle` is {MAX_VOXELS:,} "
            f"voxels, which need {embedding_megabytes(MAX_VOXELS, 2, 60, 200) / 1024:.0f} GB a scan. "
            "Use a brain `mask` or larger voxels, or list `analyses` without `lle`."
        )


def regional_megabytes(subjects: int, regions: int, samples: int) -> int:
    """The peak memory of the two-step fit, the hungriest job on region series."""
    return round(300 + (24 * samples * regions + 60 * subjects * regions * min(regions, 300)) / 2**20)


def check_cohort(name: str, subjects: int, regions: int = 116, samples: int = 0) -> None:
    if subjects > MAX_SUBJECTS or regions > MAX_REGIONS:
        gigabytes = regional_megabytes(subjects, regions, samples) / 1024
        raise InputError(
            f"Cohort {name}: {subjects:,} subjects with {regions:,} regions would need about {gigabytes:,.1f} GB. "
            f"The limits are {MAX_SUBJECTS:,} subjects and {MAX_REGIONS:,} regions: "
            "split the cohort, or use a coarser atlas."
        )
