"""LIBSVM and SVMlight files."""
