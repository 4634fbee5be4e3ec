"""Which band goes where."""

from collections.abc import Iterator, Sequence

from reports.pdf.bands import Band

# Each band with the depth of its top edge.
Page = list[tuple[Band, float]]


def paginate(bands: Sequence[Band], height: float) -> list[Page]:
    pages: list[Page] = [[]]
    for group in _groups(bands, height):
        if pages[-1] and (group[0].starts_page or _depth(pages[-1], group) > height):
            pages.append([])
        if group[0].starts_page:
            continue
        page = pages[-1]
        for band in [group[0].header, *group] if group[0].header and not page else group:
            page.append((band, _depth(page, [band]) - band.drawing.height))
    return [page for page in pages if page]


def _depth(page: Page, more: Sequence[Band]) -> float:
    """How far down the page would be filled. Of two spaces that meet, the larger counts."""
    last, depth = (page[-1][0], page[-1][1] + page[-1][0].drawing.height) if page else (None, 0.0)
    for band in more:
        depth += (max(last.after, band.before) if last else 0.0) + band.drawing.height
        last = band
    return depth


def _groups(bands: Sequence[Band], height: float) -> Iterator[list[Band]]:
    """Bands that stay together, as far as one page holds them."""
    group: list[Band] = []
    for band in bands:
        if group and (not group[-1].with_next or band.starts_page or _overflows([*group, band], height)):
            yield group
            group = []
        group.append(band)
    if group:
        yield group


def _overflows(group: list[Band], height: float) -> bool:
    return _depth([], [group[0].header, *group] if group[0].header else group) > height
