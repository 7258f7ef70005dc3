"""Renders results for people and programs: in a terminal, as JSON, as HTML and as figures."""
