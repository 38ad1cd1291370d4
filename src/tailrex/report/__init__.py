"""What people read: terminal tables, the HTML page, figures and results tables."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
SHARED_ASSETS = TEMPLATES / "shared"
"""The scripts and styles that the server's page uses too."""
