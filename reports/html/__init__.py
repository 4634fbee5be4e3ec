"""A document as one HTML file that needs nothing else."""

from reports.html.page import render_html

__all__ = ["render_html"]
