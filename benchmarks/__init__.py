"""memshift's own speed, against its goals. docs/speed.md gives each figure's method."""
