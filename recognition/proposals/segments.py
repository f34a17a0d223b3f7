"""What stands above the surface, in blobs that do not touch one another."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from clutter_perception.backbone.painted_photo import point_spacing
from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, unit
from clutter_perception.segmentation import Label, Segmentation
from recognition.clouds import close_pairs, components, diameter, groups, thin
from recognition.proposals.limbs import join_limbs

VOXEL = 0.005
GAP = 0.013
"""Metres between two blobs, unless the readings themselves are sparser."""
LOWEST_OBJECT = 0.007
FOOT = 0.008
"""Metres from what clearly stands within which lower readings count as its foot."""
FEWEST_VOXELS = 20
"""About 4 square centimetres."""
FEWEST_POINTS = 12
THINNEST = 0.012
"""Metres: the least mean width of a thing in a cabinet, as the sensor sees it."""
HANGING = 0.12
"""Metres over the surface. What begins higher is held to that width on any table."""
MOST_BEND = 0.02
LEAST_PIECE = 0.1
"""Of the largest piece under a mask."""
RIM = 0.3
"""The share of a mask, along its edge, that may lie on the background."""
STEEPEST = 3.0
"""Metres in depth for each metre across, at which an object may fall away under the rim."""


def standing_blobs(frame: Frame, segmentation: Segmentation) -> list[np.ndarray]:
    """Each blob's indices into the flattened points, the largest first. Flat clutter is left
    out, unless it is a limb of one."""
    boards = segmentation.each_surface(frame.points)
    points = frame.points.reshape(-1, 3)
    blobs = []
    for board in boards:
        for blob in _blobs_on(frame, board):
            is_hanging = board.surfaces[0].local(points[blob])[:, 2].min() > HANGING
            may_be_furniture = len(boards) > 1 or is_hanging
            if not (may_be_furniture and _is_sliver(points[blob], frame.origin)):
                blobs.append(blob)
    return sorted(map(np.sort, blobs), key=len, reverse=True)


def _is_sliver(points: np.ndarray, origin: np.ndarray) -> bool:
    """In a cabinet, the outline of a thing takes in a thin strip of the back or side behind it.
    So does the edge of the board above."""
    across_view = (points - origin) @ basis_about(unit(points.mean(axis=0) - origin))[:, :2]
    tiles = np.unique(np.floor(across_view / VOXEL), axis=0)
    length = np.hypot(*np.ptp(across_view, axis=0)) + VOXEL
    return bool(len(tiles) * VOXEL**2 / length < THINNEST)


def _blobs_on(frame: Frame, segmentation: Segmentation) -> list[np.ndarray]:
    """Of one surface."""
    clutter = np.flatnonzero(segmentation.labels == Label.CLUTTER)
    if not segmentation.surfaces or not len(clutter):
        return []
    points = frame.points.reshape(-1, 3)
    heights, noise = _heights(points, clutter, segmentation)
    is_high = heights > max(LOWEST_OBJECT, 2.5 * noise)
    high = clutter[is_high]
    low = clutter[~is_high & (heights > max(0.003, noise))]
    if len(high) < FEWEST_POINTS:
        return []
    voxels, owner = thin(points[high], VOXEL)
    spacing = point_spacing(voxels) if len(voxels) >= FEWEST_POINTS else VOXEL
    blob_of_voxel = components(
        close_pairs(voxels, float(np.clip(1.8 * spacing, GAP, 2 * GAP))), len(voxels)
    )
    # Noise is coarser far away, and so must be the least thing that is believed.
    large = np.bincount(blob_of_voxel) >= FEWEST_VOXELS * max(noise / 0.003, 1)
    large &= np.bincount(blob_of_voxel[owner], heights[is_high] > 3.5 * noise) >= FEWEST_POINTS
    gaps, nearest = cKDTree(voxels).query(points[low], distance_upper_bound=FOOT)
    indices = np.concatenate([high, low[np.isfinite(gaps)]])
    blob_of = blob_of_voxel[np.concatenate([owner, nearest[np.isfinite(gaps)]])]
    indices = indices[large[blob_of]]
    blob_of = blob_of[large[blob_of]]
    return join_limbs(
        [indices[members] for members in groups(blob_of)],
        np.setdiff1d(clutter[np.abs(heights) < MOST_BEND], indices, assume_unique=True),
        points,
        segmentation.surfaces[0],
    )


def labelled_segments(frame: Frame, labels: np.ndarray) -> list[np.ndarray]:
    """The indices of the readings under each number of a label image."""
    marked = np.flatnonzero((labels > 0) & np.isfinite(frame.points[..., 2]))
    points = frame.points.reshape(-1, 3)
    segments = [marked[members] for members in groups(labels.reshape(-1)[marked])]
    if frame.is_organised:
        segments = [segment[~_strays_at_rim(frame, labels, segment)] for segment in segments]
    return [segment[_main_pieces(points[segment])] for segment in segments]


def lie_over(frame: Frame, labels: np.ndarray, segmentation: Segmentation) -> bool:
    """Whether the marked things are above the surface. With no table in view, it may be a face of
    one of them."""
    marked = (labels > 0) & np.isfinite(frame.points[..., 2])
    bare = segmentation.labels == Label.SURFACE
    surfaces = segmentation.surfaces[: segmentation.labelled]
    heights = np.max([surface.local(frame.points[marked])[:, 2] for surface in surfaces], axis=0)
    return bool(
        2 * (bare & marked).sum() < bare.sum()
        and (heights < -MOST_BEND).sum() <= 0.2 * len(heights)
    )


def _strays_at_rim(frame: Frame, labels: np.ndarray, segment: np.ndarray) -> np.ndarray:
    """A mask never fits the depth exactly. Along its edge it takes in strips of the table behind,
    which join the object at its foot, but lie far deeper than the nearest reading from well inside
    the mask."""
    rows, columns = np.divmod(segment, labels.shape[1])
    mask = (
        labels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        == labels.flat[segment[0]]
    )
    pixels = rows - rows.min(), columns - columns.min()
    inward = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1][pixels]
    inner = inward >= np.quantile(inward, RIM)
    number = np.full(mask.shape, -1)
    number[pixels] = np.where(inner, np.arange(len(segment)), -1)
    nearest = number[
        tuple(
            ndimage.distance_transform_edt(number < 0, return_distances=False, return_indices=True)
        )
    ]
    rays = frame.points[rows, columns] - frame.origin
    ranges = np.linalg.norm(rays, axis=1)
    inside = nearest[pixels]
    across = np.linalg.norm(rays * (ranges[inside] / ranges)[:, None] - rays[inside], axis=1)
    return np.abs(ranges - ranges[inside]) > VOXEL + STEEPEST * across


def _main_pieces(points: np.ndarray) -> np.ndarray:
    """Which points are not in a small or distant piece."""
    voxels, owner = thin(points, 2 * VOXEL)
    piece = components(close_pairs(voxels, 2 * GAP), len(voxels))[owner]
    sizes = np.bincount(piece)
    main = points[piece == sizes.argmax()]
    near = np.linalg.norm(points - main.mean(axis=0), axis=1) <= 1.5 * diameter(main)
    return (sizes[piece] >= LEAST_PIECE * sizes.max()) & near | (piece == sizes.argmax())


def _heights(
    points: np.ndarray, wanted: np.ndarray, segmentation: Segmentation
) -> tuple[np.ndarray, float]:
    """The wanted points' heights over the surface as the sensor bends it, and the noise of its
    readings.

    Flat clutter shows where the surface is as well as bare surface does.
    """
    surface = segmentation.surfaces[0]
    local = surface.local(points[wanted])
    labelled = np.flatnonzero(segmentation.labels)
    ground = surface.local(points[labelled[:: 1 + len(labelled) // 4000]]).astype(float)
    ground = ground[np.abs(ground[:, 2]) < MOST_BEND]
    if len(ground) < 100:
        return local[:, 2], 0.002
    low = ground[:, :2].min(axis=0)
    high = ground[:, :2].max(axis=0) + 1e-6
    terms = _cubic((ground[:, :2] - low) / (high - low))
    residuals = ground[:, 2] - np.median(ground[:, 2])
    for _ in range(4):
        noise = 1.48 * float(np.median(np.abs(residuals)))
        near = np.abs(residuals) <= 2.5 * noise
        bend = np.linalg.lstsq(terms[near], ground[near, 2], rcond=1e-5)[0]
        residuals = ground[:, 2] - terms @ bend
    heights = local[:, 2].copy()
    close = heights < 3 * MOST_BEND
    within = np.clip((local[close, :2] - low) / (high - low), 0, 1)
    heights[close] -= np.clip(_cubic(within) @ bend, -MOST_BEND, MOST_BEND)
    return heights, noise


def _cubic(xy: np.ndarray) -> np.ndarray:
    x, y = 2 * xy.T - 1
    return np.array(
        [np.ones_like(x), x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y]
    ).T
