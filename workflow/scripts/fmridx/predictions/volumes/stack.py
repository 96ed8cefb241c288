"""A cohort's stored volumes, aligned and read a block of voxels at a time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from fmridx.errors import InputError
from fmridx.features.lle.alignment import check_alignment, overlap, rotation
from fmridx.threads import Map, parallel

CHUNK = 256  # voxels; a block is a whole number of these
BLOCK_BYTES = 2**27


class VolumeStack:
    """Each subject's (volume, voxel) array, memory-mapped or as the path of an NPY file.

    A path is open only while it is read, so any number of subjects fit within the limit on open files.
    With `reference` modes, each subject's first d volumes are turned toward them by `alignment`.
    """

    def __init__(
        self, modes: Sequence[np.ndarray | str | Path], reference: np.ndarray | None = None, alignment: str = "none"
    ) -> None:
        self.modes, self.reference = modes, reference
        self.alignment = "none" if reference is None else alignment
        check_alignment(self.alignment)
        self.counts, sizes = np.array([self._open(subject).shape for subject in range(len(modes))]).T
        self.voxels = int(sizes[0])
        if (sizes != self.voxels).any():
            raise InputError("The subjects' volumes differ in their number of voxels. Use one mask for all.")

    @property
    def nested(self) -> bool:
        """Whether the aligned volumes for a small d are the first ones for a larger d."""
        return self.alignment != "procrustes"

    def volumes(self, d: int, selected: Sequence[int]) -> np.ndarray:
        """(subject, selected, voxel), aligned for `d`. A volume that a subject lacks is NaN."""
        chosen = np.asarray(selected, int)
        volumes = np.full((len(self.modes), len(chosen), self.voxels), np.nan, np.float32)
        with parallel():  # holds BLAS to one thread
            for subject, count in enumerate(np.minimum(self.counts, d)):
                held, turn, modes = chosen < count, self._rotation(subject, d), self._open(subject)
                rows = chosen[held]
                volumes[subject, held] = modes[rows] if turn is None else turn[rows] @ modes[:count]
        return volumes

    def blocks(self, d: int, threaded: Map) -> Iterator[np.ndarray]:
        """Yield float64 (volume, subject, voxel) blocks aligned for `d`, each in the memory of the last.

        Volumes that a subject lacks are zero, and so are the voxels that pad the last block.
        """
        subjects = range(len(self.modes))
        turns = [self._rotation(subject, d) for subject in subjects]
        chunks = -(-self.voxels // CHUNK)
        size = CHUNK * int(np.clip(BLOCK_BYTES // (8 * CHUNK * d * len(subjects)), 1, min(chunks, 8)))
        memory = np.empty(d * len(subjects) * size)

        def read(subject: int, start: int, block: np.ndarray) -> None:
            part, turn = self._open(subject)[:d, start : start + size], turns[subject]
            count, voxels = part.shape
            block[:count, subject, :voxels] = part if turn is None else turn @ part
            block[count:, subject] = block[:, subject, voxels:] = 0

        for start in range(0, self.voxels, size):
            width = min(size, chunks * CHUNK - start)
            block = memory[: d * len(subjects) * width].reshape(d, len(subjects), width)
            list(threaded(read, subjects, [start] * len(subjects), [block] * len(subjects)))
            yield block

    def _open(self, subject: int) -> np.ndarray:
        modes = self.modes[subject]
        return modes if isinstance(modes, np.ndarray) else np.load(modes, mmap_mode="r")

    @cached_property
    def _overlaps(self) -> list[np.ndarray]:
        reference = np.asarray(self.reference)
        return [overlap(self._open(subject), reference) for subject in range(len(self.modes))]

    def _rotation(self, subject: int, d: int) -> np.ndarray | None:
        if self.alignment == "none":
            return None
        return rotation(self._overlaps[subject], min(d, self.counts[subject]), self.alignment)
