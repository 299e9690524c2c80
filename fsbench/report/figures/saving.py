"""Saving a figure in small files whose bytes depend on the figure alone."""

import io
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from fsbench.core.files import write_file

PNG_COLOURS = 80


def save_figure(figure: Figure, folder: Path, name: str) -> list[Path]:
    """Write NAME.png, with a small palette, and NAME.pdf, with no date in it."""
    png, pdf = folder / f"{name}.png", folder / f"{name}.pdf"
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    buffer = io.BytesIO()
    _with_palette(np.asarray(canvas.buffer_rgba())).save(buffer, "PNG")
    write_file(png, buffer.getvalue())

    figure.set_layout_engine(None)  # the layout costs more than the drawing, and is already done
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    write_file(pdf, buffer.getvalue())
    return [png, pdf]


def _with_palette(rgba: np.ndarray) -> Image.Image:
    """Add colours to the palette by the error they remove, which keeps flat areas exact.

    Pillow's own quantisers tint the pale bands and shift a method's colour between figures.
    """
    packed = rgba.view(np.uint32)[..., 0]
    values, counts = np.unique(packed, return_counts=True)
    colours = values.view(np.uint8).reshape(-1, 4)[:, :3].astype(int)
    error, nearest = np.full(len(colours), 3 * 256**2), np.zeros(len(colours), np.uint8)
    palette: list[int] = []
    for index in range(min(PNG_COLOURS, len(colours))):
        added = colours[(counts * error).argmax()]
        palette += added.tolist()
        distance = np.square(colours - added).sum(axis=1)
        nearest[distance < error] = index
        error = np.minimum(error, distance)
    image = Image.fromarray(nearest[np.searchsorted(values, packed)])
    image.putpalette(palette)
    return image
