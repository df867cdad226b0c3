"""Draws the charts of the status page and of reports, as HTML figures that need no script. `charts.css` styles them."""
