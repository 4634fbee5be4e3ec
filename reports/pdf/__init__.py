"""A document as a PDF, with vector charts and embedded fonts."""

from reports.pdf.pages import render_pdf

__all__ = ["render_pdf"]
