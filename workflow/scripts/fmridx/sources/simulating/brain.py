"""A made-up brain with a known cyclic graph and known group differences."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

SHAPE = (13, 16, 13)
AFFINE = np.array([[12.0, 0, 0, -72], [0, 12, 0, -106], [0, 0, 12, -60], [0, 0, 0, 1]])  # MNI, 12 mm
CENTRE, RADII = np.array([0, -18, 12]), np.array([68, 86, 62])
PLANTED_PLACE, PLANTED_RADIUS = np.array([-36, -10, 24]), 22  # mm: where patients' voxels lose coherence
PLANTED_EDGES = {(0, 1): -0.3, (2, 3): -0.3, (-3, -2): 0.2}  # (source, target): patients' change at effect 1

_MILLIMETRES = np.moveaxis(np.indices(SHAPE), 0, -1) @ AFFINE[:3, :3].T + AFFINE[:3, 3]


class Person(NamedTuple):
    site: int
    patient: bool
    age: float
    sex: str
    motion: float
    scanner: float  # the strength of the signal that is peculiar to the site


def true_influences(regions: int) -> np.ndarray:
    """Controls' B, as [target, source]: a chain in which every fourth region starts a loop of three."""
    influences = np.diag(np.full(regions - 1, 0.5), k=-1)
    for first in range(0, regions - 2, 4):
        influences[first, first + 2] = 0.4
    return influences


def draw_person(index: int, sites: int, confound: str, rng: np.random.Generator) -> Person:
    """Groups alternate within each site, unless site is the confound: then four in five share a group."""
    site, turn = index % sites, index // sites
    patient = (turn % 5 == 0) == bool(site % 2) if confound == "site" else turn % 2 == 0
    motion = rng.lognormal(np.log(0.3 if patient and confound == "motion" else 0.1), 0.35)
    age, sex = round(rng.uniform(10, 40), 1), str(rng.choice(["F", "M"]))
    return Person(site, patient, age, sex, round(motion, 3), scanner=0.8 if confound == "site" else 0.2)


def draw_series(person: Person, regions: int, length: int, effect: float, rng: np.random.Generator) -> np.ndarray:
    """(time, region) from x = Bx + u with skewed noise, plus a signal that the site and head motion share out."""
    influences = true_influences(regions)
    influences += (influences != 0) * rng.normal(0, 0.05, influences.shape)
    for (source, target), change in PLANTED_EDGES.items():
        influences[target, source] += person.patient * effect * change
    noise = rng.exponential(size=(length, regions))
    series = np.linalg.solve(np.eye(regions) - influences, noise.T).T
    site_pattern = np.random.default_rng(person.site).normal(0, person.scanner, regions)
    return series + rng.normal(size=(length, 2)) @ [site_pattern, np.full(regions, 1.5 * person.motion)]


def region_centres(regions: int) -> np.ndarray:
    """(region, 3) in mm, on a spiral from the front of the brain to the back."""
    y = 1 - (2 * np.arange(regions) + 1) / regions
    angle, ring = np.pi * (3 - np.sqrt(5)) * np.arange(regions), np.sqrt(1 - y**2)
    return CENTRE + 0.7 * RADII * np.column_stack([ring * np.cos(angle), y, ring * np.sin(angle)])


def atlas(regions: int) -> np.ndarray:
    """Each voxel of an ellipsoid takes the number of the nearest centre."""
    inside = np.linalg.norm((_MILLIMETRES - CENTRE) / RADII, axis=-1) <= 1
    distances = np.linalg.norm(_MILLIMETRES[..., None, :] - region_centres(regions), axis=-1)
    return (inside * (distances.argmin(axis=-1) + 1)).astype(np.int16)


def draw_scan(series: np.ndarray, labels: np.ndarray, local_effect: float, rng: np.random.Generator) -> np.ndarray:
    """(x, y, z, time): each region's series, smooth noise, and the planted local noise."""
    length = len(series)
    scan = series.T[labels - 1] + 3 * gaussian_filter(rng.normal(size=(*SHAPE, length)), (0.6, 0.6, 0.6, 0))
    offset = _MILLIMETRES - PLANTED_PLACE
    place = np.linalg.norm(offset, axis=-1) <= PLANTED_RADIUS
    scan[place] += 1.8 * local_effect * rng.normal(size=(place.sum(), length))
    return ((100 + scan) * (labels > 0)[..., None]).astype(np.float32)
