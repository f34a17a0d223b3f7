"""A view redrawn as a standard camera would see it: head on, upright, square-pixelled and of one
size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from clutter_perception.geometry import basis_about, unit
from recognition.view import View, disc

SIDE = 160
SPAN = 128
"""Pixels that the object's longer side takes."""
MOST_POINTS = 1500
COLOR_LEVELS = 16
OUTLINE_DOUBT = 0.004
"""Metres, at a range of 1 m, by which an outline from depth may be off."""
UNREAD_REACH = 14
"""Pixels beyond its hull to which an object may extend where there is no depth."""
USUAL_RANGE = 0.8
"""Metres at which a thing in a plain photograph is taken to be."""


@dataclass(frozen=True)
class CanonicalCrop:
    image: np.ndarray
    """uint8 RGB, `SIDE` pixels a side."""
    mask: np.ndarray
    points: np.ndarray
    """Some of the readings, in the standard camera's frame."""
    up: np.ndarray
    focal: float
    hidden: float = 0.0
    """The share of its outline that runs along something nearer, or along the photo's edge."""
    unread: float = 0.0
    """The share of it that gave no depth."""
    enlargement: float = 1.0
    """Its pixels along one pixel of the photo."""
    has_depth: bool = True
    """If not, the points are those of a flat cut-out, at a range that is made up."""

    @property
    def pixel_size(self) -> float:
        """Metres, at the object."""
        return float(self.points[:, 2].mean() / self.focal)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return points[:, :2] / points[:, 2:] * self.focal + (SIDE - 1) / 2

    def halves(self) -> list["CanonicalCrop"]:
        """What is left when its right, left or lower half is hidden."""
        rows, columns = np.mgrid[:SIDE, :SIDE]
        x, y = self.pixels(self.points).T
        across = np.median(columns[self.mask])
        down = np.median(rows[self.mask])
        cuts = (
            (columns <= across, x <= across),
            (columns >= across, x >= across),
            (rows <= down, y <= down),
        )
        return [
            replace(self, mask=self.mask & cut, points=self.points[kept])
            for cut, kept in cuts
            if kept.sum() > 3
        ]


def portray(
    view: View, others: np.ndarray | None = None, unread: np.ndarray | None = None
) -> CanonicalCrop:
    """`others` are the readings of the other segments, in the view's frame. `unread` marks the
    view's pixels that have no depth and may be the object's."""
    to_rays = np.linalg.inv(view.camera.matrix)
    rows, columns = np.nonzero(view.mask)
    rays = (
        np.column_stack([columns, rows, np.ones(len(rows))])[:: 1 + len(rows) // 4000] @ to_rays.T
    )
    axes = _aim(unit(rays.mean(axis=0)), view.up)
    low, high = _slope_range(rays @ axes)
    axes = _aim(unit(axes @ np.append((low + high) / 2, 1)), view.up)
    focal = SPAN / max(float(np.abs(_slope_range(rays @ axes)).max()) * 2, 8 / view.camera.fx)
    warp = (
        np.array([[focal, 0, (SIDE - 1) / 2], [0, focal, (SIDE - 1) / 2], [0, 0, 1]])
        @ axes.T
        @ to_rays
    )
    shrink = view.camera.fx / focal
    image = cv2.GaussianBlur(view.image, (0, 0), 0.4 * shrink) if shrink > 1.3 else view.image
    image = cv2.warpPerspective(
        image, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    mask = cv2.warpPerspective(view.mask.astype(np.float32), warp, (SIDE, SIDE)) > 0.4
    points = view.points if view.has_depth else USUAL_RANGE * rays / (rays @ axes[:, 2:])
    points = points[:: 1 + len(points) // MOST_POINTS] @ axes
    canonical_crop = CanonicalCrop(
        image,
        mask if mask.any() else np.ones_like(mask),
        points,
        view.up @ axes,
        focal,
        enlargement=1 / shrink,
        has_depth=view.has_depth,
    )
    reach = int(np.clip(OUTLINE_DOUBT * focal, 2, 10))
    foreign = _depths(canonical_crop, np.zeros((0, 3)) if others is None else others @ axes, reach)
    holes = (
        np.zeros_like(mask)
        if unread is None
        else cv2.warpPerspective(unread.view(np.uint8), warp, mask.shape) > 0
    )
    # Thin holes are the depth camera's shadows, and lie on the background.
    wide_holes = cv2.morphologyEx(holes.view(np.uint8), cv2.MORPH_OPEN, disc(5)) > 0
    mask = _refine(image, canonical_crop.mask, np.isfinite(foreign), wide_holes, reach)
    canonical_crop = replace(canonical_crop, mask=mask, unread=float(holes[mask].mean()))
    border = np.pad(
        np.zeros(np.maximum(np.subtract(view.mask.shape, 4), 0), np.uint8), 2, constant_values=1
    )
    beyond = cv2.warpPerspective(border, warp, (SIDE, SIDE), borderValue=(1,))
    return replace(canonical_crop, hidden=_hidden_share(canonical_crop, foreign, beyond, reach))


def _aim(forward: np.ndarray, up: np.ndarray) -> np.ndarray:
    return basis_about(forward, np.cross(forward, up))


def _slope_range(rays: np.ndarray) -> np.ndarray:
    x = rays[:, 0] / rays[:, 2]
    y = rays[:, 1] / rays[:, 2]
    return np.array([(x.min(), y.min()), (x.max(), y.max())])


def _depths(canonical_crop: CanonicalCrop, points: np.ndarray, reach: int) -> np.ndarray:
    """The points as a depth image, each spread over about `reach` pixels; inf where there is
    none."""
    points = points[points[:, 2] > 0]
    pixels = np.rint(canonical_crop.pixels(points)).astype(int)
    inside = ((pixels >= 0) & (pixels < SIDE)).all(axis=1)
    depths = np.full((SIDE, SIDE), np.inf, np.float32)
    depths[pixels[inside, 1], pixels[inside, 0]] = points[inside, 2]
    return _spread(depths, (reach + 1) // 2)


def _spread(depths: np.ndarray, reach: int) -> np.ndarray:
    kernel = np.ones((2 * reach + 1,) * 2, np.uint8)
    return cv2.erode(depths, kernel, borderType=cv2.BORDER_REPLICATE)


def _refine(
    image: np.ndarray, mask: np.ndarray, foreign: np.ndarray, holes: np.ndarray, reach: int
) -> np.ndarray:
    """Depth is ragged at edges and missing on dark and shiny parts. Near the outline, in its
    hollows and in the holes beside it, a pixel goes to the object or the background according to
    whose colours it has."""
    coarse = mask.astype(np.uint8)
    inward = cv2.distanceTransform(np.pad(coarse, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    core = inward >= min(reach + 1, np.quantile(inward[mask], 0.6))
    hull = cv2.fillConvexPoly(
        cv2.dilate(coarse, disc(reach + 1)), cv2.convexHull(cv2.findNonZero(coarse)), (1,)
    )
    if holes.any():
        hull[holes & (cv2.distanceTransform(1 - hull, cv2.DIST_L2, 3) <= UNREAD_REACH)] = 1
    # The square root spreads out dark colours, and a dim image is brightened first.
    levels = np.sqrt(np.minimum(np.arange(256) / max(np.quantile(image[::4, ::4], 0.98), 1), 0.999))
    red, green, blue = (levels * COLOR_LEVELS).astype(np.intp).take(image.transpose(2, 0, 1))
    bins = (red * COLOR_LEVELS + green) * COLOR_LEVELS + blue
    inside, outside = (_color_shares(bins[where]) for where in (core, hull == 0))
    evidence = np.clip(np.log(inside / outside), -3, 3).astype(np.float32)[bins]
    evidence += np.where(mask, np.float32(1.5), np.where(holes, np.float32(0.7), np.float32(-1.0)))
    evidence = cv2.GaussianBlur(evidence, (0, 0), 2.0)
    refined = ((evidence > 0) & (hull > 0) & (mask | ~foreign)) | core
    count, pieces = cv2.connectedComponents(refined.astype(np.uint8))
    return (np.bincount(pieces[core], minlength=count) > 0)[pieces]


def _color_shares(bins: np.ndarray) -> np.ndarray:
    counts = np.bincount(bins, minlength=COLOR_LEVELS**3).reshape((COLOR_LEVELS,) * 3)
    return ndimage.gaussian_filter(counts / max(len(bins), 1), 0.5).ravel() + 2e-4


def _hidden_share(
    canonical_crop: CanonicalCrop, foreign: np.ndarray, beyond: np.ndarray, reach: int
) -> float:
    mask = canonical_crop.mask.astype(np.uint8)
    outline = (mask - cv2.erode(mask, disc(1), borderValue=(0,))) > 0
    own = _spread(_depths(canonical_crop, canonical_crop.points, reach), reach + 2)[outline]
    ahead = (
        np.minimum(own, canonical_crop.points[:, 2].max()) - _spread(foreign, reach + 2)[outline]
    )
    at_edge = cv2.dilate(beyond, disc(2))[outline] > 0
    return float(((ahead > 0.01) | at_edge).mean())
