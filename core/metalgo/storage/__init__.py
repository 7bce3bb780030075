"""The profile format: an archive, the values in it, and the checks that they pass on loading."""
