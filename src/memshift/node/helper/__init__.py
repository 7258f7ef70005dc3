"""The node helper looks after a lab node between trials: its lock, its kernels and its clean state.

It runs on the node's own Python, from a zip that memshift sends over each SSH connection.
"""
