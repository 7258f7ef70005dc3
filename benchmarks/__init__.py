"""memshift's own speed, against its goals. docs/contributing.md gives each benchmark's method."""
