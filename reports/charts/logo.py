"""A user's logo, checked and brought to a size that suits a page."""

import io
from dataclasses import dataclass

_MOST_MEGABYTES = 10
_MOST_MEGAPIXELS = 25
_LARGEST_PIXELS = (900, 300)
_LARGEST_POINTS = (130.0, 42.0)


@dataclass(frozen=True)
class Logo:
    png: bytes
    # In points.
    width: float
    height: float


def read_logo(content: bytes) -> Logo:
    """Return the logo as a small PNG on white. Raise ValueError for one that is unreadable or huge."""
    from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin

    if len(content) > _MOST_MEGABYTES * 10**6:
        raise ValueError(f"the logo is larger than {_MOST_MEGABYTES} MB")
    reader = PngImagePlugin.PngImageFile if content.startswith(b"\x89PNG") else JpegImagePlugin.JpegImageFile
    try:
        source = reader(io.BytesIO(content))
        within_limit = source.width * source.height <= _MOST_MEGAPIXELS * 10**6
        image = ImageOps.exif_transpose(source).convert("RGBA") if within_limit else None
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError("the logo is not a readable PNG or JPEG image") from error
    if image is None:
        raise ValueError(f"the logo has more than {_MOST_MEGAPIXELS} million pixels")
    scale = min(_LARGEST_POINTS[0] / image.width, _LARGEST_POINTS[1] / image.height)
    width, height = scale * image.width, scale * image.height
    image.thumbnail(_LARGEST_PIXELS)
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image)
    output = io.BytesIO()
    on_white.save(output, "PNG")
    return Logo(output.getvalue(), width, height)
