"""Turns the raw record of a trial into its samples, phase rows and summary."""
