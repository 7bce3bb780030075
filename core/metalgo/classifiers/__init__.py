"""Classifiers that scikit-learn lacks. They are plain arrays, which a profile holds and NumPy runs."""
