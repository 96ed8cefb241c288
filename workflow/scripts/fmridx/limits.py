"""How large an input may be, and the memory that it needs. The Snakefile imports this, so it stays light."""

from fmridx.errors import InputError

MAX_VOXELS = 1_000_000
MAX_RADIUS = 4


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
