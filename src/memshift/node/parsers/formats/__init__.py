"""One module per tool. Its `Parser` class is named after the module."""
